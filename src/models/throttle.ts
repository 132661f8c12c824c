import { ModelError } from './model.ts';

const STREAK = 3;
const PAUSE_STEP_MS = 5000;
const MAX_PAUSE_MS = 60_000;

export type Throttle = <T>(signal: AbortSignal, send: () => Promise<T>) => Promise<T>;

/**
 * Limits the requests in flight to one provider. Three passing failures in a row lower the limit by
 * one and start a pause, and three successes raise it again. A pause is reported, for Temporal to wait out.
 */
export function adaptiveThrottle(label: string, ceiling: number, now = Date.now): Throttle {
  const waiting = new Set<() => void>();
  let limit = ceiling;
  let running = 0;
  let failures = 0;
  let successes = 0;
  let pauseMs = 0;
  let pausedUntil = 0;

  function admit(): void {
    for (const start of waiting) {
      if (running >= limit) return;
      waiting.delete(start);
      running++;
      start();
    }
  }

  function slot(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = () => {
        waiting.delete(start);
        reject(signal.reason);
      };
      const start = () => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      signal.addEventListener('abort', leave, { once: true });
      waiting.add(start);
      admit();
    });
  }

  function succeeded(): void {
    failures = 0;
    if (++successes % STREAK !== 0) return;
    limit = Math.min(ceiling, limit + 1);
    pauseMs = 0;
  }

  function failed(): void {
    successes = 0;
    if (++failures % STREAK !== 0) return;
    limit = Math.max(1, limit - 1);
    pauseMs = Math.min(MAX_PAUSE_MS, pauseMs + PAUSE_STEP_MS);
    pausedUntil = now() + pauseMs;
  }

  async function counted<T>(send: () => Promise<T>): Promise<T> {
    try {
      const result = await send();
      succeeded();
      return result;
    } catch (error) {
      if (error instanceof ModelError && error.passing) failed();
      throw error;
    }
  }

  return async (signal, send) => {
    await slot(signal);
    try {
      const retryAfterMs = pausedUntil - now();
      if (retryAfterMs <= 0) return await counted(send);
      throw new ModelError('RateLimited', `Easing off ${label}, which keeps turning requests away.`, { retryAfterMs });
    } finally {
      running--;
      admit();
    }
  };
}
