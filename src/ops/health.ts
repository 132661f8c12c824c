import { setTimeout as sleep } from 'node:timers/promises';
import type { Check, Health } from '../contracts/health.ts';

const DEADLINE_MS = 3000;

export type Probe = () => Check | Promise<Check>;

/** A probe that passes if `request` resolves. The cause is ours, since anyone may read it and errors name addresses. */
export function answers(name: string, request: () => Promise<unknown>): Probe {
  const down = { ok: false, cause: `${name} does not answer.` };
  return () =>
    Promise.race([
      request().then(
        () => ({ ok: true }),
        () => down,
      ),
      sleep(DEADLINE_MS, down, { ref: false }),
    ]);
}

export async function checkHealth(probes: Record<string, Probe>): Promise<Health> {
  const checks = await Promise.all(Object.entries(probes).map(async ([name, probe]) => [name, await probe()] as const));
  return { ok: checks.every(([, check]) => check.ok), checks: Object.fromEntries(checks) };
}
