import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Headroom } from './headroom.ts';
import { machineLoad, residentKb } from './processes.ts';

const CAP = { threads: 100, kb: 1000 };

/** The fullest job has room for 10 threads and 400 KB. */
function amid(jobs: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const machine = { threads: 500, kb: 50_000 };
  const headroom = new Headroom(() => ({ ...machine }));
  headroom.isSpent();
  headroom.renew(CAP, [{ threads: 90, kb: 1 }, ...Array(jobs - 1).fill({ threads: 1, kb: 600 })]);
  return function isSpentAfter({ threads = 0, kb = 0, ms = 500 }) {
    machine.threads += threads;
    machine.kb += kb;
    vi.advanceTimersByTime(ms);
    return headroom.isSpent();
  };
}

test.for([
  [{ kb: 400 }, { kb: -5000 }, { kb: 1 }],
  [{ threads: 10 }, { threads: -50 }, { threads: 1 }],
  [{}, { ms: 9000 }, {}],
])('many jobs are read again once one can have passed a cap, or after 10 s (%#)', (rounds) => {
  expect(rounds.map(amid(300))).toEqual([false, false, true]);
});

test('a few jobs are read at every round', () => {
  expect(amid(8)({})).toBe(true);
});

test('jobs are always read where the machine tells nothing', () => {
  const headroom = new Headroom(() => undefined);
  headroom.renew(CAP, Array(300).fill({ threads: 1, kb: 1 }));
  expect([headroom.isSpent(), headroom.isSpent()]).toEqual([true, true]);
});

test.runIf(process.platform === 'linux')("the machine's load includes what a process holds", async () => {
  const holder = spawn('python3', ['-c', 'kept = b"x" * (64 << 20); print(flush=True); input()']);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');

  const { threads, kb } = machineLoad();
  expect(threads).toBeGreaterThan(2);
  expect(kb).toBeGreaterThan(residentKb(holder.pid));
});
