// Callers hold the chat's lock.
import { IS_ADMITTED } from '../access/rights.ts';
import { code } from '../client/markdown.ts';
import { describeCall } from '../client/wording.ts';
import type { Db } from '../store/database.ts';
import { stopBackgroundJobs } from './background-jobs.ts';
import { cutOffCalls } from './calls.ts';
import type { Change } from './change.ts';
import { type Chat, lockChat, placeOfChat, placeOfTask, type Task } from './chats.ts';
import { halt } from './halts.ts';
import { closeTask, isLive, openNext } from './lifecycle.ts';
import { say } from './outbox.ts';
import { appendNotice, takeInputs, unreadInputs } from './transcript.ts';

const LISTED = 5;

function list(heading: string, subjects: string[]): string | undefined {
  if (subjects.length === 0) return undefined;
  const lines = subjects.slice(-LISTED).map((subject) => `- ${code(subject)}`);
  const more = subjects.length > LISTED ? ` (the last ${LISTED} of ${subjects.length})` : '';
  return [`${heading}${more}:`, ...lines].join('\n');
}

function finishedCalls(db: Db, task: Task) {
  return db
    .selectFrom('calls')
    .select(['tool', 'subject'])
    .where('conversationId', '=', task.conversationId)
    .where('taskId', '=', task.id)
    .where('claimedAt', 'is not', null)
    .where('result', 'is not', null)
    .orderBy('turn')
    .orderBy('position')
    .execute();
}

async function recordStop(change: Change, task: Task, headline: string): Promise<void> {
  const place = { ...placeOfTask(task), taskId: task.id };
  const finished = await finishedCalls(change.db, task);
  const cutOff = await cutOffCalls(change, place, 'the task was stopped');
  const jobs = await stopBackgroundJobs(change, task.chatId, { taskId: task.id });
  await halt(change, { chatId: task.chatId, taskId: task.id, jobIds: cutOff.map(({ id }) => id) });

  // A queued task must not write into the transcript, which belongs to the open one.
  if (task.state === 'open') {
    await takeInputs(change.db, task, await unreadInputs(change.db, task.id));
    await appendNotice(change.db, task, 'The task above was stopped. Do not take it up again unless asked to.');
  }

  const report = [
    `⏹ ${headline}`,
    list('Ran', finished.map(describeCall)),
    list('Cut off', cutOff.map(describeCall)),
    list('Background jobs killed', jobs),
  ];
  await say(change, place, 'note', { text: report.filter(Boolean).join('\n\n') });
  await closeTask(change, task, 'stopped');
}

/** Stops a task with the jobs that it started, and says what had been done. False if it had ended already. */
export async function stopTask(change: Change, task: Task, headline = 'Stopped.'): Promise<boolean> {
  if (!isLive(task)) return false;
  await recordStop(change, task, headline);
  await openNext(change, task.conversationId);
  return true;
}

export function liveTasksOf(db: Db, chatId: string): Promise<Task[]> {
  return db
    .selectFrom('tasks')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('state', 'in', ['open', 'queued'])
    .orderBy('createdAt')
    .execute();
}

/** Stops every task and background job of a chat. False if there was none. */
export async function stopChat(change: Change, chat: Chat): Promise<boolean> {
  const tasks = await liveTasksOf(change.db, chat.id);
  for (const task of tasks) await recordStop(change, task, 'Stopped.');

  const killed = list('⏹ Background jobs killed', await stopBackgroundJobs(change, chat.id));
  if (killed) await say(change, placeOfChat(chat), 'note', { text: killed });
  return tasks.length > 0 || killed !== undefined;
}

/** Someone who is no longer let in cannot stop their own work, and must not go on spending. */
export async function stopWorkOfTheUnadmitted(change: Change): Promise<void> {
  const { db } = change;
  const unadmitted = db
    .selectFrom('people')
    .select('id')
    .where((eb) => eb.not(IS_ADMITTED));
  const withTasks = db
    .selectFrom('tasks')
    .select('chatId')
    .where('state', 'in', ['open', 'queued'])
    .where('personId', 'in', unadmitted);
  const withJobs = db
    .selectFrom('backgroundJobs')
    .select('chatId')
    .where('state', '=', 'running')
    .where('personId', 'in', unadmitted);
  for (const { chatId } of await withTasks.union(withJobs).orderBy('chatId').execute()) {
    await stopChat(change, await lockChat(change, chatId));
  }
}
