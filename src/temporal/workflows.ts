import {
  Client,
  type ConnectionLike,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { type TemporalPlace, WAKE_SIGNAL } from '../contracts/workflows.ts';

const DEADLINE_MS = 10_000;
const PING_DEADLINE_MS = 2000;

export type Workflows = ReturnType<typeof connectWorkflows>;

/** Our workflows, as their callers see them. Every method is safe to repeat. */
export function connectWorkflows(connection: ConnectionLike, { namespace, taskQueue }: TemporalPlace) {
  const client = new Client({ connection, namespace });
  const inTime = <Result>(request: () => Promise<Result>) => client.withDeadline(Date.now() + DEADLINE_MS, request);
  const taskHandle = (taskId: string) => client.workflow.getHandle(`task/${taskId}`);

  function wake(type: string, id: string, args: object, workflowIdReusePolicy: 'ALLOW_DUPLICATE' | 'REJECT_DUPLICATE') {
    const options = { workflowId: `${type}/${id}`, taskQueue, args: [args], workflowIdReusePolicy };
    return inTime(() => client.workflow.signalWithStart(type, { ...options, signal: WAKE_SIGNAL }));
  }

  function start(type: string, id: string, args: object, onConflict: 'USE_EXISTING' | 'TERMINATE_EXISTING') {
    const options = { workflowId: `${type}/${id}`, taskQueue, args: [args] };
    return inTime(() => client.workflow.start(type, { ...options, workflowIdConflictPolicy: onConflict }));
  }

  return {
    /** Wakes a task's workflow, starting it if it never ran. One that has ended stays so, and this says how. */
    async wakeTask(taskId: string): Promise<'woken' | 'terminated' | 'ended'> {
      try {
        await wake('task', taskId, { taskId }, 'REJECT_DUPLICATE');
        return 'woken';
      } catch (error) {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
        const { status } = await inTime(() => taskHandle(taskId).describe());
        if (status.name === 'RUNNING') return 'woken';
        return status.name === 'TERMINATED' ? 'terminated' : 'ended';
      }
    },

    /** Looks without leaving a trace in the history. A workflow is `waiting` for a wake or a timer. */
    async inspectTask(taskId: string): Promise<'working' | 'waiting' | 'gone'> {
      try {
        const { status, raw } = await inTime(() => taskHandle(taskId).describe());
        if (status.name !== 'RUNNING') return 'gone';
        return raw.pendingActivities?.length || raw.pendingWorkflowTask ? 'working' : 'waiting';
      } catch (error) {
        if (error instanceof WorkflowNotFoundError) return 'gone';
        throw error;
      }
    },

    /** Gives a task a new run. With `replace`, also when the run that failed it has not quite ended. */
    async rerunTask(taskId: string, { replace }: { replace: boolean }): Promise<void> {
      await start('task', taskId, { taskId }, replace ? 'TERMINATE_EXISTING' : 'USE_EXISTING');
    },

    async cancelTask(taskId: string): Promise<void> {
      await inTime(() => taskHandle(taskId).cancel()).catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
    },

    async wakeDelivery(chatId: string): Promise<void> {
      await wake('delivery', chatId, { chatId }, 'ALLOW_DUPLICATE');
    },

    async watchJob(jobId: string): Promise<void> {
      await start('job', jobId, { jobId }, 'USE_EXISTING');
    },

    async ping(): Promise<void> {
      await client.withDeadline(Date.now() + PING_DEADLINE_MS, () =>
        client.workflowService.describeNamespace({ namespace }),
      );
    },
  };
}
