import {
  ApplicationFailure,
  Client,
  type ConnectionLike,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type WorkflowOptions,
} from '@temporalio/client';
import type { Logger } from '../contracts/logger.ts';
import {
  type Origin,
  type TaskOrder,
  type TemporalPlace,
  WAKE_SIGNAL,
  WORKFLOW_TASK_TIMEOUT,
} from '../contracts/workflows.ts';
import { forgetChores } from './chores.ts';
import { connectSchedules } from './schedules.ts';
import { searchAttributes } from './search-attributes.ts';

const DEADLINE_MS = 10_000;
const PING_DEADLINE_MS = 2000;
/** Temporal's `PendingActivityState`. */
const STARTED = 2;

type Options = Omit<WorkflowOptions, 'workflowId' | 'taskQueue'>;

export type Workflows = ReturnType<typeof connectWorkflows>;

/** Our workflows, as their callers see them. Every method is safe to repeat. */
export function connectWorkflows(
  connection: ConnectionLike,
  { namespace, taskQueue }: TemporalPlace,
  isAlone: boolean,
  log: Logger,
) {
  const client = new Client({ connection, namespace });
  const attributes = searchAttributes(client, connection, log);
  const inTime = <Result>(request: () => Promise<Result>) => client.withDeadline(Date.now() + DEADLINE_MS, request);
  const taskHandle = (taskId: string) => client.workflow.getHandle(`task/${taskId}`);
  const common = { taskQueue, workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT } as const;

  function wake(type: string, id: string, args: object, more: Options) {
    const options = { workflowId: `${type}/${id}`, args: [args], ...common, ...more };
    return inTime(() => client.workflow.signalWithStart(type, { ...options, signal: WAKE_SIGNAL }));
  }

  function start(type: string, id: string, args: object, more: Options) {
    return inTime(() => client.workflow.start(type, { workflowId: `${type}/${id}`, args: [args], ...common, ...more }));
  }

  /** With what helps an operator to find the run, and to know it when they do. */
  function startTask(how: typeof start | typeof wake, taskId: string, origin: Origin, more: Options) {
    const staticSummary = `Task of user ${origin.user[0]} in ${origin.channel} chat ${origin.chat[0]}`;
    const staticDetails = `Its messages and calls: \`holdfast tasks show ${taskId}\``;
    // A cluster with fairness switched on then serves people in turn, however many tasks each has.
    const priority = { fairnessKey: origin.user.at(-1) };
    return attributes.startWith(origin, (typedSearchAttributes) =>
      how('task', taskId, { taskId, step: origin.step ?? undefined, isAlone } satisfies TaskOrder, {
        staticSummary,
        staticDetails,
        typedSearchAttributes,
        priority,
        ...more,
      }),
    );
  }

  return {
    /** Spares the first task the wait. It never fails. */
    prepare: attributes.register,

    schedules: connectSchedules(client, taskQueue, inTime),

    forgetChores: () => forgetChores(client, inTime),

    /** Wakes a task's workflow, starting it if it never ran. One that has ended stays so, and this says how. */
    async wakeTask(taskId: string, origin: Origin): Promise<'woken' | 'terminated' | 'ended'> {
      try {
        await startTask(wake, taskId, origin, { workflowIdReusePolicy: 'REJECT_DUPLICATE' });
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

    /** The tasks of which a run was terminated since then. Temporal's list may be some seconds behind. */
    terminatedTasks(since: Date): Promise<string[]> {
      const query = `WorkflowType = 'task' and ExecutionStatus = 'Terminated' and CloseTime > '${since.toISOString()}'`;
      const runs = client.workflow.list({ query });
      return inTime(() => Array.fromAsync(runs, ({ workflowId }) => workflowId.replace('task/', '')));
    },

    /** Has the activities that are under way tried again, with no wait for their heartbeats to be missed. */
    async releaseTask(taskId: string): Promise<void> {
      const { workflowId, runId, raw } = await inTime(() => taskHandle(taskId).describe());
      const gone = Object.assign(ApplicationFailure.retryable('The worker is gone.', 'WorkerGone'), { stack: '' });
      for (const { activityId, state } of raw.pendingActivities ?? []) {
        if (activityId && state === STARTED)
          await inTime(() => client.activity.fail({ workflowId, runId, activityId }, gone));
      }
    },

    /** Gives a task a new run. With `replace`, also when the run that failed it has not quite ended. */
    async rerunTask(taskId: string, origin: Origin, { replace }: { replace: boolean }): Promise<void> {
      const workflowIdConflictPolicy = replace ? 'TERMINATE_EXISTING' : 'USE_EXISTING';
      await startTask(start, taskId, origin, { workflowIdConflictPolicy });
    },

    async cancelTask(taskId: string): Promise<void> {
      await inTime(() => taskHandle(taskId).cancel()).catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
    },

    async wakeDelivery(chatId: string): Promise<void> {
      const staticSummary = "Sends a chat's messages in order";
      await wake('delivery', chatId, { chatId }, { staticSummary, workflowIdReusePolicy: 'ALLOW_DUPLICATE' });
    },

    async reportJob(jobId: string): Promise<void> {
      const staticSummary = 'Reports the end of a background command';
      await start('job', jobId, { jobId }, { staticSummary, workflowIdConflictPolicy: 'USE_EXISTING' });
    },

    async learnFrom(conversationId: string): Promise<void> {
      const staticSummary = 'Learns from a conversation that has ended';
      const options = { staticSummary, workflowIdConflictPolicy: 'USE_EXISTING' } as const;
      await start('learning', conversationId, { conversationId }, options);
    },

    async ping(): Promise<void> {
      await client.withDeadline(Date.now() + PING_DEADLINE_MS, () =>
        client.workflowService.describeNamespace({ namespace }),
      );
    },
  };
}
