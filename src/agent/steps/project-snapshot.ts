import { SandboxError, SystemRefusal } from '../../sandbox/sandbox.ts';
import { pauseTask, type Task } from '../../tasks/index.ts';
import { plain } from '../../text/markdown.ts';
import type { AgentParts } from '../parts.ts';

const NO_SNAPSHOT = 'The project can have no snapshot, so what this task changes could not be undone.';
const NO_SURVEY = 'The project cannot be searched for secrets, so I cannot begin. Continue tries again.';

/** Before a task's first step. False if the project can have no snapshot or no survey, so that the task has paused. */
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
    // After a refusal the step is tried again, as a command might soon run with no snapshot and no secret hidden.
    if (!(error instanceof SandboxError) || error instanceof SystemRefusal) throw error;
    // Where no command can run, nothing can be lost, and the first one says why.
    const trial = sandbox.workspace(task.chatId).inspect(['true'], { signal, maxBytes: 1 });
    if (!(await trial.catch((cause: unknown) => cause instanceof SystemRefusal))) return true;

    const { noSnapshot } = task.marks;
    const report = plain(`${noSnapshot ? NO_SURVEY : NO_SNAPSHOT} ${error.message}`);
    await tasks.withTask(task.id, async (chat, locked) => {
      if (locked.state === 'open' && !locked.pause && locked.marks.noSnapshot === noSnapshot)
        await pauseTask(chat, locked, { report, grant: { noSnapshot: 1 } });
    });
    return false;
  }
}
