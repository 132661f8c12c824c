// Temporal gives up on an attempt that misses its heartbeats, as in any stall of this process or of its server. The
// work goes on all the same, and the next attempt joins it, so that no reply is paid for twice and no result is lost.
import { setTimeout as sleep } from 'node:timers/promises';
import { Setback } from '../agent/requests/recovery.ts';
import { unlessAborted } from '../system/unless-aborted.ts';
import { Vigil } from '../system/vigil.ts';
import { duration } from '../text/wording.ts';

const UNATTENDED_LOOK_MS = 500;
const LOOKS_FOR_A_STALL = 20;

export interface Order<Result> {
  /** The same for any activity that would do the same thing, in any run of its workflow. */
  subject: string;
  /** The same for the attempts of one activity alone. */
  activity: string;
  /** How long it may go without progress. */
  quietMs: number;
  /** Asked while no attempt waits for the work. */
  isWanted(): Promise<boolean>;
  run(signal: AbortSignal): Promise<Result>;
}

interface Work {
  activity: string;
  attempts: number;
  stopping: AbortController;
  result: Promise<unknown>;
}

/** `isGivenUp` tells an attempt that Temporal has merely lost track of from one that is told to stop. */
export type Join = <Result>(order: Order<Result>, attempt: AbortSignal, isGivenUp: () => boolean) => Promise<Result>;

export function liveWork(draining: AbortSignal): Join {
  const live = new Map<string, Work>();

  function start({ subject, activity, quietMs, run }: Order<unknown>): Work {
    const stopping = new AbortController();
    const stalled = Promise.withResolvers<never>();
    const vigil = new Vigil();

    function look(): void {
      if (vigil.quietMs <= quietMs) return;
      const stall = new Setback('Stalled', `The work made no progress for ${duration(quietMs)}, and was given up.`);
      stalled.reject(stall);
      stopping.abort(stall);
    }
    const looking = setInterval(look, quietMs / LOOKS_FOR_A_STALL).unref();
    const result = Promise.race([vigil.keepOver(() => run(stopping.signal)), stalled.promise]).finally(() => {
      clearInterval(looking);
      live.delete(subject);
    });
    const work = { activity, attempts: 0, stopping, result };
    live.set(subject, work);
    return work;
  }

  /** No cancellation reaches work that has no attempt. */
  async function mindUnattended(work: Work, { subject, isWanted }: Order<unknown>): Promise<void> {
    while (live.get(subject) === work && work.attempts === 0) {
      const isUnwanted = draining.aborted || !(await isWanted().catch(() => true));
      if (isUnwanted && work.attempts === 0) return work.stopping.abort();
      await sleep(UNATTENDED_LOOK_MS, undefined, { ref: false });
    }
  }

  return async function join<Result>(
    order: Order<Result>,
    attempt: AbortSignal,
    isGivenUp: () => boolean,
  ): Promise<Result> {
    attempt.throwIfAborted();
    const work = live.get(order.subject) ?? start(order);
    // What another activity found may be older than a wake that this one's workflow counts as seen.
    const isOwn = work.activity === order.activity && !work.stopping.signal.aborted;
    const ended = Promise.allSettled([work.result]);
    work.attempts++;
    try {
      await unlessAborted(attempt, () => ended);
    } catch (reason) {
      if (isOwn && !isGivenUp()) {
        work.stopping.abort(reason);
        await ended;
      }
      throw reason;
    } finally {
      work.attempts--;
      void mindUnattended(work, order);
    }
    return isOwn ? (work.result as Promise<Result>) : join(order, attempt, isGivenUp);
  };
}
