import type { Marks, Pause } from '../contracts/tasks.ts';
import type { Next } from '../contracts/workflows.ts';
import type { Change } from './change.ts';
import { lockTask, type Task } from './chats.ts';
import { askForCompaction } from './compaction.ts';
import { pauseTask, setMarks } from './pause.ts';
import { insertTurn, notice } from './transcript.ts';

/** What happens to a task in place of its next model request. */
export interface Intervention {
  marks?: Marks;
  notice?: string;
  pause?: Omit<Pause, 'id'>;
  compact?: true;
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
  if (intervention.pause) await pauseTask(change, task, intervention.pause);
  if (intervention.compact) await askForCompaction(change.db, task.id, 'full');
  return { kind: 'step' };
}
