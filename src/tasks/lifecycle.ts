// The moves of a task between its states. Callers hold the chat's lock.
import type { Trouble } from '../contracts/tasks.ts';
import type { Db } from '../store/database.ts';
import { json } from '../store/tables.ts';
import type { Change, Place } from './change.ts';
import { placeOfTask, type Task } from './chats.ts';
import { restateIfMovedOn } from './transcript.ts';

export function isLive(task: Task): boolean {
  return task.state === 'open' || task.state === 'queued';
}

export function openTaskIn(db: Db, conversationId: string): Promise<Task | undefined> {
  return db
    .selectFrom('tasks')
    .selectAll()
    .where('conversationId', '=', conversationId)
    .where('state', '=', 'open')
    .executeTakeFirst();
}

/** Creates an open task in a conversation that has none. */
export async function createTask(change: Change, place: Place & { taskId: string }, personId: string): Promise<void> {
  const { taskId, chatId, conversationId } = place;
  await change.db.insertInto('tasks').values({ id: taskId, chatId, conversationId, personId, state: 'open' }).execute();
  change.emit(place, { type: 'task_opened' });
  change.nudge('wake', taskId);
}

/** Call `openNext` afterwards, unless the conversation gets another open task some other way. */
export async function closeTask(change: Change, task: Task, state: 'done' | 'failed' | 'stopped'): Promise<void> {
  await change.db
    .updateTable('tasks')
    .set({ state, closedAt: new Date(), pause: null })
    .where('id', '=', task.id)
    .execute();
  change.emit(placeOfTask(task), { type: 'task_closed', state });
}

/** Opens the oldest queued task, if the conversation has no open one. Returns its id. */
export async function openNext(change: Change, conversationId: string): Promise<string | undefined> {
  const live = await change.db
    .selectFrom('tasks')
    .selectAll()
    .where('conversationId', '=', conversationId)
    .where('state', 'in', ['open', 'queued'])
    .orderBy('createdAt')
    .execute();
  const [oldest] = live;
  if (!oldest || live.some((task) => task.state === 'open')) return undefined;

  await change.db.updateTable('tasks').set({ state: 'open' }).where('id', '=', oldest.id).execute();
  await restateIfMovedOn(change.db, oldest);
  change.emit(placeOfTask(oldest), { type: 'task_opened' });
  change.nudge('wake', oldest.id);
  return oldest.id;
}

/** Lets a failed task go on from its first unfinished step: now, or after the task that is open. */
export async function reopenTask(change: Change, task: Task): Promise<Task> {
  const reset = { trouble: null, closedAt: null, fallbackRoute: null };
  await change.db
    .updateTable('tasks')
    .set({ ...reset, state: 'queued' })
    .where('id', '=', task.id)
    .execute();
  const opened = (await openNext(change, task.conversationId)) === task.id;
  if (!opened) change.emit(placeOfTask(task), { type: 'task_queued' });
  return { ...task, ...reset, state: opened ? 'open' : 'queued' };
}

export async function setTrouble({ db }: Change, task: Task, trouble: Trouble | null): Promise<void> {
  await db
    .updateTable('tasks')
    .set({ trouble: trouble && json(trouble) })
    .where('id', '=', task.id)
    .execute();
}
