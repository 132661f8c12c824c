import type { Outgoing } from '../contracts/tasks.ts';
import { isFirstTime } from '../store/receipts.ts';
import { lockUnfinishedCall } from '../tasks/calls.ts';
import { say } from '../tasks/outbox.ts';
import type { ToolContext } from './tool.ts';

/** Says something for a call, once however often the call runs, and not at all after a stop. */
export function sayOnce({ call, tasks }: ToolContext, purpose: 'question' | 'note', message: Outgoing): Promise<void> {
  return tasks.transact(async (change) => {
    const isOpen = await lockUnfinishedCall(change, call.id);
    if (isOpen && (await isFirstTime(change.db, `said/${call.id}`))) await say(change, call, purpose, message);
  });
}
