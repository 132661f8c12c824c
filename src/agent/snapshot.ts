import { plain } from '../client/markdown.ts';
import { SandboxError } from '../sandbox/sandbox.ts';
import { setMarks } from '../tasks/control/pause.ts';
import { say } from '../tasks/outbox.ts';
import { lockTask, placeOfTask, type Task } from '../tasks/task-rows.ts';
import type { AgentParts } from './parts.ts';

/** Before a task's first step, if it works on a project. A task goes on without a snapshot, and its user is told. */
export async function snapshotProject(
  { sandbox: { projects }, tasks }: Pick<AgentParts, 'sandbox' | 'tasks'>,
  task: Task,
  signal: AbortSignal,
): Promise<void> {
  if (task.steps > 0 || task.parentId || task.marks.noSnapshot) return;
  const project = projects?.termsOf(task.chatId)?.project;
  if (!project) return;

  try {
    await projects?.snapshotsOf(project).take(task.id, signal);
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    await tasks.transact(async (change) => {
      const locked = await lockTask(change, task.id);
      if (!locked || locked.marks.noSnapshot) return;
      await setMarks(change, locked, { noSnapshot: 1 });
      const text = `The project has no snapshot from before this task, so its changes cannot be undone. ${error.message}`;
      await say(change, placeOfTask(task), 'note', { text: plain(text) });
    });
  }
}
