import { Refusal } from './refusal.ts';

const WINDOW_MS = 60_000;

export type Throttle = ReturnType<typeof createThrottle>;

/** Limits guesses. One counts as failed from its start, so that many at once get no further than one after another. */
export function createThrottle() {
  let failures: { keys: string[]; at: number }[] = [];

  /** `limits` gives the most failures a minute for each thing that this guess is counted under. */
  return async function guess<Result>(limits: Record<string, number>, attempt: () => Promise<Result | undefined>) {
    failures = failures.filter(({ at }) => Date.now() - at < WINDOW_MS);
    for (const [key, limit] of Object.entries(limits)) {
      if (failures.filter(({ keys }) => keys.includes(key)).length >= limit) {
        throw new Refusal(429, 'Too many failed attempts. Wait a minute.');
      }
    }

    const failure = { keys: Object.keys(limits), at: Date.now() };
    failures.push(failure);
    const result = await attempt();
    if (result !== undefined) failures = failures.filter((other) => other !== failure);
    return result;
  };
}
