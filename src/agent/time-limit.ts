import { duration } from '../client/wording.ts';
import { despiteOutages } from '../store/outage.ts';
import { stopTask } from '../tasks/control/stop.ts';
import { lockTask, type Task } from '../tasks/task-rows.ts';
import type { AgentParts } from './parts.ts';

/** For the length of one activity: stops a sub-agent when its working time is up, even in a command that says nothing. */
export function watchTimeLimit(
  { tasks, settings, log }: Pick<AgentParts, 'tasks' | 'settings' | 'log'>,
  { id, rootId, workMs }: Pick<Task, 'id' | 'rootId' | 'workMs'>,
): Disposable | undefined {
  if (!rootId) return undefined;
  const limitMs = settings().SUB_AGENT_TIMEOUT_SECS * 1000;

  const stop = () =>
    tasks.transact(async (change) => {
      const task = await lockTask(change, id);
      if (task)
        await stopTask(change, task, `It passed its time limit of ${duration(limitMs)} (SUB_AGENT_TIMEOUT_SECS).`);
    });
  return setTimeout(
    () => {
      despiteOutages(stop).catch((error: unknown) =>
        log.error({ err: error, taskId: id }, 'Could not stop a sub-agent'),
      );
    },
    Math.max(0, limitMs - workMs),
  );
}
