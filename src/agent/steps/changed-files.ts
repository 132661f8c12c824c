import type { Paths } from '../../contracts/projects.ts';
import { changedSince } from '../../sandbox/listing.ts';
import { sealProject } from '../../sandbox/projects/sealing.ts';
import { firstEffectOf, type Task } from '../../tasks/index.ts';
import type { AgentParts } from '../parts.ts';

/** An answer waits no longer for this. */
const PATIENCE_MS = 3000;

/** As a task is about to answer or to fail. Undefined if it can have changed nothing, or the workspace cannot be looked at. */
export async function filesChangedBy(
  { tasks, sandbox, log }: AgentParts,
  task: Task,
  signal: AbortSignal,
): Promise<Paths | undefined> {
  const since = await firstEffectOf(tasks, task.id);
  try {
    const inProject = await sealProject(sandbox, task.chatId, task.id);
    if (!since || inProject) return since ? inProject : undefined;

    const patience = AbortSignal.timeout(PATIENCE_MS);
    return await changedSince(sandbox.workspace(task.chatId), since, AbortSignal.any([signal, patience]));
  } catch (error) {
    // To throw would cost a reply that is paid for, or keep the user from hearing of a failure.
    signal.throwIfAborted();
    log.warn({ err: error, taskId: task.id }, 'Could not list the files that a task changed');
    return undefined;
  }
}
