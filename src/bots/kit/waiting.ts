import { setTimeout as sleep } from 'node:timers/promises';

export interface Backoff {
  firstRetryMs: number;
  longestRetryMs: number;
}

/** Waits, or stops waiting when `signal` aborts: callers check the signal. */
export async function pause(ms: number, signal: AbortSignal) {
  try {
    await sleep(ms, undefined, { signal });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

export function backoffMs({ firstRetryMs, longestRetryMs }: Backoff, failures: number): number {
  return Math.min(firstRetryMs * 2 ** failures, longestRetryMs);
}

export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // `fetch` says only that it failed.
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}
