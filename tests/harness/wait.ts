import { setTimeout as sleep } from 'node:timers/promises';

/** The first truthy value of `probe`. An error from it counts as "not yet". */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 45_000): Promise<NonNullable<T>> {
  const start = Date.now();
  // Probes compete with the service for the processor, so a long wait makes fewer of them.
  const pause = () => sleep(Math.min(20 + (Date.now() - start) / 10, 200));
  let lastError: unknown;
  for (; Date.now() < start + timeoutMs; await pause()) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
  }
  throw new Error(`Gave up waiting until ${what}.`, { cause: lastError });
}
