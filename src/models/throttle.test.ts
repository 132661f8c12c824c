import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ModelError } from './model.ts';
import { adaptiveThrottle } from './throttle.ts';

const never = AbortSignal.any([]);

test('failures lower the limit and lengthen the pause; successes restore the limit', async () => {
  let now = 0;
  const throttle = adaptiveThrottle('Acme', 3, () => now);
  const fail = () =>
    throttle(never, () => Promise.reject(new ModelError('RateLimited', 'No.'))).catch((error) => error);
  const pauses = [];
  for (let round = 0; round < 14; round++) {
    for (let n = 0; n < 3; n++) await fail();
    pauses.push((await fail()).retryAfterMs / 1000);
    now += 60_000;
  }
  expect(pauses).toEqual([5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 60, 60]);

  /** Sends three requests that succeed, and counts those that ran at once. */
  async function width() {
    const gate = Promise.withResolvers();
    let started = 0;
    const all = [1, 2, 3].map(() => throttle(never, () => ++started && gate.promise));
    await setImmediate();
    const atOnce = started;
    gate.resolve();
    await Promise.all(all);
    return atOnce;
  }
  expect([await width(), await width(), await width()]).toEqual([1, 2, 3]);
});

test('a request that is aborted in the queue is never sent, and keeps no place', async () => {
  const throttle = adaptiveThrottle('Acme', 1);
  const gate = Promise.withResolvers();
  const controller = new AbortController();
  const first = throttle(never, () => gate.promise);
  const second = throttle(controller.signal, async () => 'sent');
  controller.abort('stopped');
  await expect(second).rejects.toBe('stopped');
  gate.resolve();
  await first;
  expect(await throttle(never, async () => 'sent')).toBe('sent');
});
