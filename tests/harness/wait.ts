import { setTimeout as sleep } from 'node:timers/promises';

/** The first truthy value of `probe`. An error from it counts as "not yet". */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 45_000): Promise<NonNullable<T>> {
  let lastError: unknown;
  for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(20)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
  }
  throw new Error(`Gave up waiting until ${what}.`, { cause: lastError });
}
