import { expect, test } from 'vitest';
import { succeeded } from '../open.ts';

export const cappedBy = (cause) => ({ kind: 'capped', cause: expect.stringContaining(cause) });

export function capContract({ startService, capsEachJob }) {
  /** Runs `commands` beside a job that must come to no harm. */
  async function besideAnother(settings, commands) {
    const { start, run, write } = startService({ settings });
    const id = crypto.randomUUID();
    await start('until [ -e go ]; do sleep 0.02; done; echo unharmed', { id });
    const results = [];
    for (const command of commands) results.push(await run(command));
    await write('go', '');
    expect(await run('', { id })).toEqual(succeeded('unharmed\n'));
    return results;
  }

  test('a burst of processes past the cap fails only that job', async () => {
    const burst = (count) => `for i in $(seq ${count}); do sleep 1 & done; wait`;
    const python = `python3 -c 'import subprocess as s; [s.Popen(["sleep", "5"]) for _ in range(100)]'`;
    const threads = `python3 -c 'import threading as t, time; [t.Thread(target=time.sleep, args=[5], daemon=True).start() for _ in range(100)]'`;
    // These are over before any sample. In Docker the kernel's cap is the workspace's, which its own tests check.
    const sudden = capsEachJob ? [python, threads] : [];
    const cap = cappedBy('32 processes and threads (SANDBOX_MAX_PROCESSES)');

    expect(
      await besideAnother({ SANDBOX_MAX_PROCESSES: 32 }, [
        burst(30),
        'for i in $(seq 100); do sleep 60 & done; wait',
        `sh -c '${burst(100)}'`,
        ...sudden,
      ]),
    ).toMatchObject([succeeded(''), cap, cap, ...sudden.map(() => cap)]);
  });

  test('an allocation past the cap fails only that job, in one process or in several', async () => {
    const hold = (mb, seconds) => `python3 -c 'import time; kept = b"x" * (${mb} << 20); time.sleep(${seconds})'`;
    const cap = cappedBy('128 MB (SANDBOX_MEMORY_MB)');

    expect(
      await besideAnother({ SANDBOX_MEMORY_MB: 128 }, [hold(80, 1), hold(200, 0), `${hold(80, 60)} & ${hold(80, 60)}`]),
    ).toMatchObject([succeeded(''), cap, cap]);
  });

  test('Node that outgrows the cap is reported as capped, and an ordinary failure is not', async () => {
    const { run } = startService({ settings: { SANDBOX_MEMORY_MB: 1024 } });
    expect(await run(`node -e 'Buffer.alloc(1200 << 20)'`)).toMatchObject(cappedBy('1024 MB'));
    expect(await run(`node -e 'throw new Error("no")'`)).toMatchObject({ kind: 'exited', exitCode: 1 });
  });

  test('output past the cap ends the job, even one that ignores a broken pipe', async () => {
    const cap = cappedBy('1 MB (SANDBOX_MAX_OUTPUT_MB)');
    expect(
      await besideAnother({ SANDBOX_MAX_OUTPUT_MB: 1 }, [
        'head -c 1048576 /dev/zero',
        'head -c 1048577 /dev/zero',
        'trap "" PIPE; yes; sleep 600',
      ]),
    ).toMatchObject([{ kind: 'exited', exitCode: 0 }, cap, cap]);
  });

  test('a workspace past its disk cap ends the job that fills it, and can be cleared', async () => {
    const { run, write } = startService({ settings: { SANDBOX_DISK_MB: 8 } });
    const cap = cappedBy('8 MB (SANDBOX_DISK_MB)');

    expect(await run('truncate -s 9M one')).toMatchObject(cap);
    expect(await run('rm one; for i in $(seq 300); do head -c 1M /dev/zero >/tmp/$i; sleep 0.1; done')).toMatchObject(
      cap,
    );
    await expect(write('note', 'x')).rejects.toThrow('SANDBOX_DISK_MB');
    expect(await run('sleep 1.2; rm /tmp/[0-9]*')).toEqual(succeeded(''));
    await expect(write('big', 'x'.repeat(9 << 20))).rejects.toThrow('SANDBOX_DISK_MB');
    await write('note', 'x');
    expect(await run('ls -A')).toEqual(succeeded('note\n'));
  });
}
