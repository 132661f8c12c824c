// A failed task can go on from its first unfinished step. Callers hold the chat's lock.
import { inheritWriters, otherWriters } from '../../access/rights.ts';
import type { Change } from '../change.ts';
import { addReport } from '../children/report.ts';
import { childrenOf, moveUnder, nameOf, readChild } from '../children/tree.ts';
import { createTask, isLive, openNext, openTaskIn } from '../lifecycle.ts';
import { placeOfTask, readTask, type Task, updateTask } from '../task-rows.ts';

type OnChild = (child: Task) => Promise<void>;

/** A child needs someone to report to, and nothing of a stopped tree wakes again. */
async function mayReopen(change: Change, task: Task): Promise<boolean> {
  if (!task.parentId) return true;
  const parent = await readTask(change.db, task.parentId);
  if (parent.state === 'failed') return mayReopen(change, parent);
  return isLive(parent) || (parent.state === 'done' && !parent.parentId);
}

/** If the parent has finished meanwhile, its conversation's open task takes the child, or else a new one. */
async function secureParent(change: Change, taskId: string, parent: Task): Promise<void> {
  if (parent.state === 'failed') await retryTask(change, parent);
  if (parent.state !== 'done') return;

  const child = await readChild(change.db, taskId);
  let heir = await openTaskIn(change.db, parent.conversationId);
  if (!heir) {
    const heirId = crypto.randomUUID();
    await createTask(change, { ...placeOfTask(parent), taskId: heirId }, parent.personId);
    heir = await updateTask(change, heirId, { awaitsChildren: true });
    await addReport(change.db, heir, child, `${nameOf(child)} was set going again.`);
  }
  await inheritWriters(change.db, heir.id, await otherWriters(change.db, parent.id, heir.personId));
  await moveUnder(change, heir, child);
}

/** Children go on too if their failure never reached this task: a goal's steps, and those that failed along with it. */
async function reopenChildren(change: Change, task: Task, onChild?: OnChild): Promise<void> {
  for (const child of await childrenOf(change.db, task.id)) {
    if (child.state === 'stopped' && child.stepId) await updateTask(change, child.id, { stepId: null });
    if (isLive(child) && !child.plan) await reopenChildren(change, child);
    if (child.state !== 'failed' || child.reported) continue;
    await onChild?.(child);
    await retryTask(change, child);
  }
}

/** For the task's own workflow. It goes on now, or after the task that is open. */
export async function reopenTask(change: Change, task: Task, onChild?: OnChild): Promise<Task> {
  if (task.state !== 'failed' || !(await mayReopen(change, task))) return task;
  await updateTask(change, task.id, {
    state: 'queued',
    trouble: null,
    closedAt: null,
    fallbackRoute: null,
    reported: false,
    ...(task.parentId && { outcome: null }),
  });
  if (task.parentId) await secureParent(change, task.id, await readTask(change.db, task.parentId));

  const opened = (await openNext(change, task.conversationId)) === task.id;
  const reopened = await readTask(change.db, task.id);
  if (!opened) change.emit(placeOfTask(reopened), { type: 'task_queued' });
  await reopenChildren(change, reopened, onChild);
  return reopened;
}

/** For anyone else: it gives the workflow a new run too. Returns the task as it is afterwards. */
export async function retryTask(change: Change, task: Task, onChild?: OnChild): Promise<Task> {
  if (task.state === 'failed' && (await mayReopen(change, task))) change.nudge('rerun', task.id);
  return reopenTask(change, task, onChild);
}
