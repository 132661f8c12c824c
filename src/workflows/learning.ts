import { LESSONS } from '../contracts/workflows.ts';
import { activities } from './activities.ts';

/** Learns from a conversation that has ended. After a failure, the next sweep starts it again for the other lessons. */
export async function learning({ conversationId }: { conversationId: string }): Promise<void> {
  for (const lesson of LESSONS) await activities.learn({ conversationId, lesson });
}
