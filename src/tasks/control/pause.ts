// A paused task stays open and costs nothing. Only the top of a tree is ever paused, and that holds all of it.
// Callers hold the chat's lock.
import type { Marks, Pause } from '../../contracts/tasks.ts';
import { json } from '../../store/tables.ts';
import type { Change } from '../change.ts';
import { say } from '../outbox.ts';
import { placeOfTask, type Task } from '../task-rows.ts';
import { button } from '../tickets/buttons.ts';

export async function setMarks({ db }: Change, task: Task, marks: Marks): Promise<void> {
  await db
    .updateTable('tasks')
    .set({ marks: json({ ...task.marks, ...marks }) })
    .where('id', '=', task.id)
    .execute();
}

/** The button names its pause, so that an old one cannot agree to a later one. */
export function offerToContinue(change: Change, task: Task, pause: Pause): Promise<void> {
  const buttons = [button('Continue', 'continue', task.id, pause.id), button('Stop', 'stop', task.id)];
  return say(change, placeOfTask(task), 'pause', { text: pause.report, buttons });
}

export async function pauseTask(change: Change, task: Task, reason: Omit<Pause, 'id'>): Promise<void> {
  const pause = { ...reason, id: crypto.randomUUID().slice(0, 8) };
  await change.db
    .updateTable('tasks')
    .set({ pause: json(pause) })
    .where('id', '=', task.id)
    .execute();
  change.emit(placeOfTask(task), { type: 'task_paused' });
  await offerToContinue(change, task, pause);
}

export async function resumeTask(change: Change, task: Task, grant: Marks): Promise<void> {
  await setMarks(change, task, grant);
  await change.db.updateTable('tasks').set({ pause: null }).where('id', '=', task.id).execute();
  change.emit(placeOfTask(task), { type: 'task_resumed' });
  change.nudge('wake', task.id);
  await wakeDescendants(change, task);
}

export async function wakeDescendants(change: Change, root: Task): Promise<void> {
  const tree = change.db.selectFrom('tasks').select('id').where('rootId', '=', root.id).where('state', '=', 'open');
  for (const { id } of await tree.execute()) change.nudge('wake', id);
}
