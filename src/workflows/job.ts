import { activities } from './activities.ts';

/** Sees a background job to its end, and tells its chat. */
export async function job({ jobId }: { jobId: string }): Promise<void> {
  await activities.awaitJob({ jobId });
}
