import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { killAll, processesOf, stillRunning, withoutHelpers } from '../local.ts';
import { printed, signal, succeeded, UNTIL_GO } from '../open.ts';

export function jobContract({ localSandbox, startService, confines }) {
  test('a job gives its status and both streams in order', async () => {
    const { run } = localSandbox();
    expect(await run('echo one; echo two >&2; echo three >/dev/stderr; cat; exit 7')).toEqual({
      kind: 'exited',
      exitCode: 7,
      output: 'one\ntwo\nthree\n',
    });
  });

  test('a job outlives the service, and is found again and not run again', async () => {
    const service = startService();
    const id = crypto.randomUUID();
    const command = `echo ran >>ledger; echo before; ${UNTIL_GO}; echo after`;
    await service.start(command, { id });
    await service.crash();

    const { start, workspace, read } = localSandbox({}, service.home, service.workspaceId);
    const job = await start(command, { id });
    expect(await job.end()).toBeUndefined();
    await workspace.write('go', '');

    expect(await job.wait({ signal })).toEqual({ kind: 'exited', exitCode: 0 });
    expect(await printed(job)).toBe('before\nafter\n');
    expect(await read('ledger')).toBe('ran\n');
  });

  test('the time cap holds with no service, and then nothing is left running', async () => {
    const service = startService({ settings: { SANDBOX_IDLE_SECS: 1 } });
    const id = crypto.randomUUID();
    await service.start('trap "" TERM; while :; do sleep 1; done', { id, timeoutMs: 1500 });
    await service.crash();
    await expect.poll(() => processesOf(service.home)).toEqual([]);

    const { workspace } = localSandbox({}, service.home, service.workspaceId);
    expect(await workspace.job(id).end()).toEqual({ kind: 'capped', cause: 'It ran past its time limit of 1.5 s.' });
  });

  test('kill ends the whole tree, children in sessions of their own too', async () => {
    const { start, home } = localSandbox();
    const job = await start('setsid sleep 61 & (sleep 62 &); echo up; sleep 63');
    const sleepers = () => processesOf(home).filter(({ command }) => /^sleep 6[13]/.test(command));
    await expect.poll(sleepers).toHaveLength(2);
    const tree = withoutHelpers(processesOf(home));

    await job.kill();
    expect(stillRunning(tree)).toEqual([]);
    expect(await job.end()).toEqual({ kind: 'killed' });
  });

  test('a job ends with its command, whatever that left in the background', async () => {
    const { run, home } = localSandbox();
    expect(await run('sleep 600 & echo done')).toEqual(succeeded('done\n'));
    await expect.poll(() => withoutHelpers(processesOf(home))).toEqual([]);
  });

  test('a command that signals its own process group still gets a verdict', async () => {
    const { run } = localSandbox();
    expect(await run('echo bye; kill 0')).toMatchObject({ kind: 'exited', exitCode: 143 });
  });

  test('an interactive job takes input from any process', async () => {
    const { start, home, workspaceId } = localSandbox();
    const id = crypto.randomUUID();
    const job = await start('read -r a; read -r b; echo "$b, $a"', { id, interactive: true });
    await job.input('wörld\n');
    await localSandbox({}, home, workspaceId).workspace.job(id).input('hello\n');

    await job.wait({ signal });
    expect(await printed(job)).toBe('hello, wörld\n');
    await expect(job.input('late\n')).rejects.toThrow('takes no input');
  });

  test('a job that many start at once runs once', async () => {
    const first = localSandbox();
    const rivals = [first, ...[1, 2, 3].map(() => localSandbox({}, first.home, first.workspaceId))];
    const id = crypto.randomUUID();

    const results = await Promise.all(
      [...rivals, ...rivals].map(({ run }) => run('echo ran >>ledger; echo ok', { id })),
    );
    expect(results).toEqual(Array(8).fill(succeeded('ok\n')));
    expect(await first.read('ledger')).toBe('ran\n');
    expect(
      processesOf(first.home).filter(({ command }) => /holdfast-network|supervisor\.py/.test(command)),
    ).toHaveLength(confines ? 1 : 0);
  });

  test('a job that is killed before it starts never starts', async () => {
    const { workspace, run, files } = localSandbox();
    const id = crypto.randomUUID();
    await workspace.job(id).kill();

    expect(await run('touch ran', { id })).toEqual({ kind: 'killed', output: '' });
    expect(existsSync(join(files, 'ran'))).toBe(false);
  });

  test('a kill that races the start leaves nothing running', async () => {
    const { workspace, start, run, home } = localSandbox();
    await run('true');
    for (let delayMs = 0; delayMs < 30; delayMs++) {
      const id = crypto.randomUUID();
      const started = start('sleep 600', { id });
      await new Promise((resolve) => setTimeout(resolve, delayMs));
      await workspace.job(id).kill();
      expect(await (await started).wait({ signal })).toEqual({ kind: 'killed' });
    }
    await expect.poll(() => withoutHelpers(processesOf(home))).toEqual([]);
  });

  test('killing a job that has ended keeps its verdict', async () => {
    const job = await localSandbox().start('exit 3');
    await job.wait({ signal });
    await job.kill();
    expect(await job.end()).toEqual({ kind: 'exited', exitCode: 3 });
  });

  test('a job whose processes were all killed is lost, keeps its output and is not run again', async () => {
    const { start, run, read, home } = localSandbox();
    const id = crypto.randomUUID();
    const command = 'echo ran >>ledger; echo so far; sleep 600';
    await start(command, { id });
    await expect.poll(() => processesOf(home).some((process) => process.command === 'sleep 600')).toBe(true);
    const job = await start(command, { id });
    await expect.poll(() => printed(job)).toBe('so far\n');

    killAll(processesOf(home).reverse());
    await expect.poll(() => processesOf(home)).toEqual([]);
    expect(await run(command, { id })).toEqual({ kind: 'lost', output: 'so far\n' });
    expect(await read('ledger')).toBe('ran\n');
  });

  describe('after a reboot', () => {
    function claimedJob(claim) {
      const { workspace, home, workspaceId } = localSandbox();
      const id = crypto.randomUUID();
      const record = join(home, 'jobs', workspaceId, id);
      mkdirSync(record, { recursive: true });
      writeFileSync(join(record, 'claim'), claim);
      utimesSync(join(record, 'claim'), 1000, 1000);
      return workspace.job(id);
    }

    test("a stranger with the job's pid is neither waited for nor killed", async () => {
      const stranger = spawn('sleep', ['600'], { detached: true });
      onTestFinished(() => void stranger.kill());
      const job = claimedJob(`${stranger.pid}\n`);

      expect(await job.end()).toEqual({ kind: 'lost' });
      await job.kill();
      expect(stillRunning([stranger])).toHaveLength(1);
    });

    test('a claim that never reached the disk whole is a lost job', async () => {
      expect(await claimedJob('').end()).toEqual({ kind: 'lost' });
    });
  });

  test('waiting shows the latest output, and aborting only detaches', async () => {
    const { start, workspace } = localSandbox();
    const job = await start(`echo working; ${UNTIL_GO}`);
    const watcher = new AbortController();

    const waiting = job.wait({ signal: watcher.signal, onOutput: (latest) => watcher.abort(new Error(latest)) });
    await expect(waiting).rejects.toThrow('working\n');

    await workspace.write('go', '');
    expect(await job.wait({ signal })).toEqual({ kind: 'exited', exitCode: 0 });
  });

  test('50 MB of output gives its two ends, and can be saved whole', async () => {
    const { start, files } = localSandbox();
    const job = await start('echo first; yes | head -c 50000000; echo last');
    await job.wait({ signal });

    expect(await job.output({ headBytes: 8, tailBytes: 7 })).toEqual({
      head: 'first\ny\n',
      tail: 'y\nlast\n',
      totalBytes: 50_000_011,
    });
    await job.saveOutput('logs/all.txt');
    expect(statSync(join(files, 'logs/all.txt')).size).toBe(50_000_011);
  });

  test('binary output becomes well-formed text with no NUL, and is saved as it was', async () => {
    const { start, files } = localSandbox();
    const job = await start(String.raw`printf 'a\0b\xff\xed\xa0\x80c'`);
    await job.wait({ signal });

    expect(await printed(job)).toBe('a�b����c');
    await job.saveOutput('raw');
    expect(readFileSync(join(files, 'raw')).toString('hex')).toBe('610062ffeda08063');
  });

  test('the ends of long output hold no half characters', async () => {
    const job = await localSandbox().start('printf 😀😀😀😀😀');
    await job.wait({ signal });
    expect(await job.output({ headBytes: 6, tailBytes: 7 })).toEqual({ head: '😀', tail: '😀', totalBytes: 20 });
  });

  test('a command that cannot be passed on is refused with the cause', async () => {
    const { run } = localSandbox();
    await expect(run('echo \0')).rejects.toThrow('NUL');
    await expect(run(`: ${'x'.repeat(131_070)}`)).rejects.toThrow('at most 128 KB');
    expect(await run(`: ${'x'.repeat(131_069)}`)).toEqual(succeeded(''));
  });

  test("a job's id means nothing in another workspace, and cannot be a path", async () => {
    const { sandbox, workspace, run } = localSandbox();
    const id = crypto.randomUUID();
    await run('echo private', { id });

    expect(await printed(sandbox.workspace(crypto.randomUUID()).job(id))).toBe('');
    expect(() => workspace.job('../other')).toThrow('not a valid id');
  });

  test('secrets are in the environment of their job alone, and in no command line', async () => {
    const { start, run, workspace, home } = localSandbox();
    const job = await start(`echo "$GIT_TOKEN"; ${UNTIL_GO}`, { secrets: { GIT_TOKEN: 'dummy=secret\nof two lines' } });
    await expect.poll(() => printed(job)).toBe('dummy=secret\nof two lines\n');
    expect(processesOf(home).filter(({ command }) => command.includes('dummy=secret'))).toEqual([]);
    expect(await run('echo "[$GIT_TOKEN]"')).toEqual(succeeded('[]\n'));
    await workspace.write('go', '');
  });
}
