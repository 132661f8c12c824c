import { code, plain } from '../client/markdown.ts';
import type { Trouble } from '../contracts/tasks.ts';
import { json } from '../store/tables.ts';
import { button } from './buttons.ts';
import { cutOffCalls } from './calls.ts';
import type { Change } from './change.ts';
import { lockTask, placeOfTask, type Task } from './chats.ts';
import { halt } from './halts.ts';
import { closeTask, createTask, openNext, reopenTask } from './lifecycle.ts';
import { say } from './outbox.ts';
import { nudgeAgain } from './steps.ts';
import { takeInputs, unreadInputs } from './transcript.ts';

function explain({ cause, detail }: Trouble): string {
  const parts = [`⚠️ ${plain(cause)}`, detail && code(detail, 300)];
  return parts.filter(Boolean).join('\n\n');
}

/** Input that the task never read gets a task of its own; its own request stays, or that one would fail in turn. */
async function passOnUnreadInput(change: Change, task: Task): Promise<void> {
  const unread = await unreadInputs(change.db, task.id);
  const taken = await change.db
    .selectFrom('inputs')
    .select('id')
    .where('taskId', '=', task.id)
    .where('turn', 'is not', null)
    .executeTakeFirst();
  if (!taken) await takeInputs(change.db, task, unread.splice(0, 1));
  if (!unread[0]) return;

  const taskId = crypto.randomUUID();
  await createTask(change, { ...placeOfTask(task), taskId }, unread[0].personId);
  await change.db
    .updateTable('inputs')
    .set({ taskId })
    .where('taskId', '=', task.id)
    .where('turn', 'is', null)
    .execute();
}

/** Fails an open task and tells the user. Returns the run that recorded the task's latest failure. */
export async function failTask(change: Change, taskId: string, runId: string, cause: string): Promise<string | null> {
  const task = await lockTask(change, taskId);
  if (!task) return null;
  if (task.state !== 'open' || task.failedRunId === runId) {
    await nudgeAgain(change, task);
    return task.failedRunId;
  }

  const place = { ...placeOfTask(task), taskId };
  const started = await cutOffCalls(change, place, 'the task failed');
  await halt(change, { chatId: task.chatId, jobIds: started.map(({ id }) => id) });

  const trouble = task.trouble?.cause === cause ? task.trouble : { cause, attempts: 0 };
  const text = explain(trouble);
  await say(change, place, 'failure', { text, buttons: [button('Retry', 'retry', taskId)] });
  await change.db
    .updateTable('tasks')
    .set({ failedRunId: runId, trouble: json(trouble) })
    .where('id', '=', taskId)
    .execute();
  await closeTask(change, task, 'failed');
  await passOnUnreadInput(change, task);
  await openNext(change, task.conversationId);
  return runId;
}

/** Returns the task as it is afterwards. Only a failed one changes. The caller holds the chat's lock. */
export async function retryTask(change: Change, task: Task): Promise<Task> {
  if (task.state !== 'failed') return task;
  change.nudge('rerun', task.id);
  return reopenTask(change, task);
}
