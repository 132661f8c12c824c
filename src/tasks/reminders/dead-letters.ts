// Runs that failed, and what can be done about them. Callers hold the chat's lock.
import { Problem } from '../../contracts/problem.ts';
import type { Change } from '../change.ts';
import { retryTask } from '../control/reopen.ts';
import { settleTicket } from '../outbox.ts';
import { lockTask } from '../task-rows.ts';
import { concludeSingle } from './endings.ts';
import { type Reminder, type Run, ticketOf, unfinishedRunOf, updateRun } from './rows.ts';
import { afterDelay } from './when.ts';

/** Lets the run's task go on from its first unfinished step. */
export async function retryRun(change: Change, reminder: Reminder, run: Run, delaySecs = 0): Promise<void> {
  if (run.state === 'dead' && (await unfinishedRunOf(change.db, reminder.id)))
    throw new Problem('A later run of that reminder has not ended yet.');

  const task = run.taskId ? await lockTask(change, run.taskId) : undefined;
  // Its conversation may have been deleted or edited since.
  if (!task || task.state === 'stopped') return dismissRun(change, reminder, run, 'Its task is gone.');

  await settleTicket(change, reminder.chatId, ticketOf(run), 'Trying again.');
  if (delaySecs) return updateRun(change, run, { state: 'retrying', checkAt: afterDelay(Date.now(), delaySecs) });
  await updateRun(change, run, { state: 'running', checkAt: null, wasRerun: true });
  await retryTask(change, task);
}

/** Gives the run up. A reminder that repeats goes on. */
export async function dismissRun(change: Change, reminder: Reminder, run: Run, why: string): Promise<void> {
  await updateRun(change, run, { state: run.taskId || run.outcome ? 'failed' : 'stopped', checkAt: null });
  await settleTicket(change, reminder.chatId, ticketOf(run), why);
  await concludeSingle(change, reminder, 'cancelled');
}
