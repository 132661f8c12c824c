// An extension's code may throw anything, or never return.
import { Problem } from '../contracts/problem.ts';

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Stops waiting when `signal` aborts, whether or not the work heeds it. */
export async function unlessAborted<Result>(signal: AbortSignal, work: () => Result): Promise<Awaited<Result>> {
  signal.throwIfAborted();
  const { promise, reject } = Promise.withResolvers<never>();
  const giveUp = () => reject(signal.reason);
  signal.addEventListener('abort', giveUp);
  try {
    return await Promise.race([work(), promise]);
  } finally {
    signal.removeEventListener('abort', giveUp);
  }
}

export function inTime<Result>(limitMs: number, work: () => Result): Promise<Awaited<Result>> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Problem(`It gave no answer in ${limitMs / 1000} s.`)), limitMs);
  return unlessAborted(limit.signal, work).finally(() => clearTimeout(timer));
}

/** For what runs under a chat's lock. */
export const PATIENCE_MS = 5000;
