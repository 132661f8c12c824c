import { workflowInfo } from '@temporalio/workflow';
import { activities } from './activities.ts';

/** Does whatever Postgres says is due for a reminder, so a start too many does nothing. */
export async function reminder({ reminderId }: { reminderId: string }): Promise<void> {
  // A worker whose clock is behind Temporal's would find nothing due yet.
  const slot = workflowInfo().typedSearchAttributes.get({ name: 'TemporalScheduledStartTime', type: 'DATETIME' });
  await activities.attendReminder({ reminderId, atMs: slot?.getTime() ?? Date.now() });
}
