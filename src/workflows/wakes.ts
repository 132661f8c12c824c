import { condition, defineSignal, setHandler } from '@temporalio/workflow';
import { WAKE_SIGNAL } from '../contracts/workflows.ts';

/** A point in time. Take one before asking Postgres, so that a wake that comes during the asking is not missed. */
export interface Mark {
  wokenSince(): boolean;
  /** Resolves once there has been a wake since the mark, or at `untilMs`. */
  woken(untilMs?: number): Promise<void>;
}

export function listenForWakes(): () => Mark {
  let wakes = 0;
  setHandler(defineSignal(WAKE_SIGNAL), () => {
    wakes++;
  });

  return () => {
    const seen = wakes;
    const wokenSince = () => wakes > seen;
    return {
      wokenSince,
      async woken(untilMs) {
        if (untilMs === undefined) await condition(wokenSince);
        else await condition(wokenSince, Math.max(1, untilMs - Date.now()));
      },
    };
  };
}
