import { ApplicationFailure, Context } from '@temporalio/activity';
import type { AgentParts } from '../agent/parts.ts';
import { Setback } from '../agent/requests/recovery.ts';
import { SystemRefusal } from '../sandbox/sandbox.ts';
import { isOutage } from '../store/outage.ts';
import { findTask } from '../tasks/index.ts';
import { keepBeating } from './heartbeat.ts';
import { liveWork, type Order } from './live-work.ts';

const MAX_OWN_ERRORS = 6;

interface Attempt {
  runId: string;
  /** From 1. */
  attempt: number;
  /** Aborts when the work is no longer wanted: it is cancelled or stuck, or its worker is stopping. */
  signal: AbortSignal;
}

/** Errors can quote content, so Temporal's history gets only their class and words of our own. The log has the rest. */
function toFailure(error: unknown, { persists }: Terms, ownErrors: number): ApplicationFailure {
  if (error instanceof Setback) {
    const { message, kind: type, retryInMs } = error;
    return ApplicationFailure.create({
      message,
      type,
      nonRetryable: !retryInMs && !persists,
      nextRetryDelay: retryInMs,
    });
  }
  if (isOutage(error)) return ApplicationFailure.retryable('Postgres is unavailable.', 'Outage');

  const type = error instanceof Error ? error.name : 'Error';
  const cause =
    error instanceof SystemRefusal
      ? 'The system kept the sandbox from starting, as it does when the disk is full.'
      : `Holdfast ran into an error of its own (${type}).`;
  const message = `${cause} The service's log has the details.`;
  return ApplicationFailure.create({ message, type, nonRetryable: ownErrors >= MAX_OWN_ERRORS && !persists });
}

interface Terms {
  /** How long the work may go without progress. Waits for a model, a tool or Postgres have limits of their own. */
  quietMins: number;
  /** For what the user's hearing of a task depends on. It is never given up. */
  persists?: true;
  /** For work that two processes must not do side by side. It ends with its attempt, and is never joined. */
  isExclusive?: true;
}

export interface Attending {
  attend?(taskId: string): { leave(isLost: boolean): void };
}

type DefinerParts = Pick<AgentParts, 'tasks' | 'log' | 'draining'> & Attending;

/** Makes activities out of plain functions, adding heartbeats, the joining of attempts and the translation of errors. */
export function activityDefiner({ tasks, log, draining, attend }: DefinerParts) {
  const join = liveWork(draining);

  return <Args extends object, Result>(terms: Terms, work: (args: Args, attempt: Attempt) => Promise<Result>) =>
    async (args: Args): Promise<Result> => {
      const context = Context.current();
      const { activityType, activityId, attempt, heartbeatDetails, workflowExecution } = context.info;
      const { runId = '', workflowId = '' } = workflowExecution ?? {};
      const taskId = /^task\/(.+)/.exec(workflowId)?.[1];
      const order: Order<Result> = {
        subject: `${activityType} ${JSON.stringify(args)}`,
        activity: `${runId} ${activityId}`,
        quietMs: terms.quietMins * 60_000,
        isWanted: async () => !taskId || (await findTask(tasks, taskId))?.state === 'open',
        run: (signal) => work(args, { runId, attempt, signal }),
      };
      const isGivenUp = () =>
        !terms.isExclusive && Boolean(context.cancellationDetails?.timedOut || context.cancellationDetails?.notFound);

      // Temporal's own count of attempts includes crashes and waits for a provider.
      let ownErrors = Number(heartbeatDetails ?? 0);
      using beating = keepBeating(() => context.heartbeat(ownErrors), context.info.heartbeatTimeoutMs);
      if (taskId) tasks.onHalt(taskId, beating.hurry, beating.ended);
      const attendance = taskId ? attend?.(taskId) : undefined;
      try {
        return await join(order, context.cancellationSignal, isGivenUp);
      } catch (error) {
        context.cancellationSignal.throwIfAborted();
        // Ours already: the worker is stopping.
        const reason = error instanceof Error && error.name === 'AbortError' ? error.cause : error;
        if (reason instanceof ApplicationFailure) throw reason;
        const about: object = { taskId, ...args, activity: activityType, attempt };
        if (error instanceof Setback) log.warn(about, error.message);
        else if (isOutage(error)) log.warn(about, 'Postgres is unavailable');
        else {
          log.error({ ...about, err: error }, 'An activity failed');
          context.heartbeat(++ownErrors);
        }
        // Its stack would lead only here, and bury the cause in the Temporal UI.
        throw Object.assign(toFailure(error, terms, ownErrors), { stack: '' });
      } finally {
        attendance?.leave(isGivenUp());
      }
    };
}
