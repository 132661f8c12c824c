import { SandboxError } from '../../sandbox/sandbox.ts';
import { pauseTask, type Task } from '../../tasks/index.ts';
import { plain } from '../../text/markdown.ts';
import type { AgentParts } from '../parts.ts';

/** Before a task's first step. False if the project can have no snapshot, so that the task has paused to ask. */
export async function prepareProject(
  { sandbox, tasks }: AgentParts,
  task: Task,
  signal: AbortSignal,
): Promise<boolean> {
  const { projects } = sandbox;
  const project = task.steps === 0 && !task.parentId && projects?.termsOf(task.chatId)?.project;
  if (!project || !projects) return true;

  try {
    const snapshot = task.marks.noSnapshot ? undefined : projects.snapshotsOf(project).take(task.id, signal);
    await Promise.all([snapshot, projects.surveyOf(project).renew(signal)]);
    return true;
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    // Where no command can run, nothing can be lost, and the first one says why.
    const trial = sandbox.workspace(task.chatId).inspect(['true'], { signal, maxBytes: 1 });
    if (!(await trial.catch(() => false)) || task.marks.noSnapshot) return true;
    await tasks.withTask(task.id, async (chat, locked) => {
      const report = `The project can have no snapshot, so what this task changes could not be undone. ${error.message}`;
      if (locked.state === 'open' && !locked.pause && !locked.marks.noSnapshot)
        await pauseTask(chat, locked, { report: plain(report), grant: { noSnapshot: 1 } });
    });
    return false;
  }
}
