import type { Marks, Pause } from '../../contracts/tasks.ts';
import type { Next } from '../../contracts/workflows.ts';
import type { Change } from '../change.ts';
import { askForCompaction } from '../compaction.ts';
import { isLive } from '../lifecycle.ts';
import { lockTask, rootOf, type Task } from '../task-rows.ts';
import { insertTurn, notice } from '../transcript.ts';
import { pauseTask, setMarks } from './pause.ts';
import { stopTask } from './stop.ts';

/** What happens to a task in place of its next model request. */
export interface Intervention {
  marks?: Marks;
  notice?: string;
  /** A sub-agent is stopped with the report instead, unless the pause is `forAll` of its tree. */
  pause?: Omit<Pause, 'id'> & { forAll?: true };
  compact?: true;
}

async function pauseOrStop(change: Change, task: Task, { forAll, ...pause }: NonNullable<Intervention['pause']>) {
  if (task.parentId && !forAll) return void (await stopTask(change, task, pause.report));
  // A sibling may have got there first, and the user may even have agreed already.
  const root = await rootOf(change.db, task);
  const isGranted = Object.entries(pause.grant).every(([mark, value]) => root !== task && root.marks[mark] === value);
  if (isLive(root) && !root.pause && !isGranted) await pauseTask(change, root, pause);
}

/** Applies an intervention, unless another attempt has changed the task since it was `seen`. */
export async function intervene(
  change: Change,
  seen: Task,
  nextTurn: number,
  intervention: Intervention,
): Promise<Next> {
  const task = await lockTask(change, seen.id);
  const isAsSeen = task?.steps === seen.steps && JSON.stringify(task.marks) === JSON.stringify(seen.marks);
  if (task?.state !== 'open' || task.pause || !isAsSeen) return { kind: 'step' };

  const text = intervention.notice;
  if (text && !(await insertTurn(change.db, task, nextTurn, notice(text)))) return { kind: 'step' };
  if (intervention.marks) await setMarks(change, task, intervention.marks);
  if (intervention.pause) await pauseOrStop(change, task, intervention.pause);
  if (intervention.compact) await askForCompaction(change.db, task.id, 'full');
  return { kind: 'step' };
}
