import { continueAsNew, sleep, workflowInfo } from '@temporalio/workflow';
import { activities } from './activities.ts';
import { listenForWakes } from './wakes.ts';

/** Drains one chat's outbox in order, and ends when it is empty. */
export async function delivery({ chatId }: { chatId: string }): Promise<void> {
  const mark = listenForWakes();

  while (!workflowInfo().continueAsNewSuggested) {
    const beforeDrain = mark();
    const verdict = await activities.drainOutbox({ chatId });
    if (verdict.kind === 'wait') await sleep(Math.max(1, verdict.untilMs - Date.now()));
    else if (!beforeDrain.wokenSince()) return;
  }
  await continueAsNew<typeof delivery>({ chatId });
}
