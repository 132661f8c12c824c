import { execFileSync } from 'node:child_process';
import { existsSync, globSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Settings } from '../../src/config/settings.ts';
import { openSandbox } from '../../src/sandbox/index.ts';
import { allProcesses, runsWithArgument } from '../../src/sandbox/processes.ts';
import { SystemRefusal } from '../../src/sandbox/sandbox.ts';
import { createLoopDisk, noLoopDisk } from '../harness/loop-disk.ts';
import { awaitFile, calls, says, until, useStack } from '../harness/stack.ts';

const run = (command: string) => calls('execute_command', { command });
const flush = (...paths: string[]) => execFileSync('sync', paths);

describe.skipIf(noLoopDisk)('when the power goes', () => {
  let disk: ReturnType<typeof createLoopDisk>;
  beforeAll(() => {
    disk = createLoopDisk(400);
  });
  afterAll(() => disk[Symbol.dispose]());
  const stack = useStack({ parent: () => disk.path });
  beforeAll(() => void flush('-f', disk.path));

  async function losePower(meanwhile = () => {}) {
    await stack.service.cutPower(disk.cutPower);
    disk.restorePower();
    meanwhile();
    await stack.service.start();
  }

  test('all that was reported as done is there: files, uploads, a soul file and a setting', async () => {
    const { model, service, user } = stack;
    model.plays(
      calls('write_file', { path: 'a', content: 'one' }),
      run('echo two > b'),
      says('Written.'),
      says('Got.'),
    );
    await user.asks('Write');
    user.sends({ name: 'c.txt', bytes: 'three' });
    await user.settled();
    await service.client.call('POST /soul/:name', { params: { name: 'SOUL.md' }, query: {}, body: { text: 'Calm.' } });
    await service.command('config', 'set', 'AGENT_MAX_ITERATIONS', '77');

    await losePower();

    const [upload] = globSync('uploads/*/*', { cwd: join(service.home, 'workspaces', await user.chatId()) });
    expect(await Promise.all(['a', 'b', upload].map(user.file))).toEqual(['one', 'two\n', 'three']);
    expect(await service.client.call('GET /soul/:name', { params: { name: 'SOUL.md' }, query: {} })).toMatchObject({
      text: 'Calm.',
    });
    expect((await service.command('config', 'show', 'AGENT_MAX_ITERATIONS')).stdout).toContain('ITERATIONS=77 ');
  });

  test('the model is told of a step whose verdict reached the disk before its file did', async () => {
    const { model, service, user } = stack;
    const command = `touch began; ${awaitFile('go')}; echo late > b`;
    model.plays(run(command));
    model.script = () => says('Checked.');
    user.says('Write');
    await user.fileReads('began', '');
    await service.kill();
    await user.touch('go');
    const jobs = join(service.home, 'jobs', await user.chatId());
    flush(
      await until('the job has ended', () =>
        globSync(join(jobs, '*/verdict')).find((file) => readFileSync(file, 'utf8')),
      ),
    );

    await losePower();

    expect((await user.settled()).at(-1)).toBe('Checked.');
    expect(await user.file('b')).toBeFalsy();
    expect(stack.sent('user').at(-1)).toMatch(
      /The machine lost power.*Check them before you go on:\n- execute_command: touch began/s,
    );
  });

  test('a command whose record went with it is not run again', async () => {
    const { model, service, user } = stack;
    model.plays(run('echo ran >> ledger; sleep 600'));
    model.script = () => says('Unsure.');
    user.says('Run');
    await user.fileReads('ledger', 'ran\n');
    const chatId = await user.chatId();
    flush('-f', disk.path);

    await losePower(() => rmSync(join(service.home, 'jobs', chatId), { recursive: true }));

    expect((await user.settled()).at(-1)).toBe('Unsure.');
    expect(await user.file('ledger')).toBe('ran\n');
    expect(stack.sent('tool')).toEqual([expect.stringContaining('outcome unknown')]);
  });
});

describe('on a full disk', () => {
  const sandboxOn = (disk) =>
    openSandbox({ home: join(disk.path, 'home'), settings: Settings.parse({}), log: pino({ level: 'silent' }) });

  test.skipIf(noLoopDisk)('a command that cannot start says why, and starts once there is room', async () => {
    using disk = createLoopDisk(16);
    const sandbox = sandboxOn(disk);
    const spec = { command: 'true', timeoutMs: 60_000, interactive: false };
    const signal = new AbortController().signal;
    const [first, second] = ['first', 'second'].map((id) => sandbox.workspace('chat').job(id));
    await first.start(spec);
    await first.wait({ signal });
    execFileSync('mkdir', [join(disk.path, 'home/jobs/chat/second')]);
    disk.fillWith(join(disk.path, 'ballast'));

    await expect(second.start(spec)).rejects.toThrow(/could not be started.*No space left on device/s);

    rmSync(join(disk.path, 'ballast'));
    await second.start(spec);
    expect(await second.wait({ signal })).toEqual({ kind: 'exited', exitCode: 0 });
    await sandbox.close();
  });

  test.skipIf(noLoopDisk).each([
    ['has no folders yet', { isMade: false, isFirst: true }],
    ['is the first since a start', { isMade: true, isFirst: true }],
    ['comes after one that worked', { isMade: true, isFirst: false }],
  ])('a sandbox that %s says why it cannot start, whatever is asked of it', async (_, { isMade, isFirst }) => {
    using disk = createLoopDisk(16);
    const earlier = sandboxOn(disk);
    await earlier.workspace('other').write('a', 'one');
    const sandbox = isFirst ? await earlier.close().then(() => sandboxOn(disk)) : earlier;
    const workspace = sandbox.workspace('chat');
    if (isMade) await workspace.recreate();
    flush('-f', disk.path);
    disk.fillWith(join(disk.path, 'ballast'));

    const outcomes = await Promise.allSettled([
      workspace.write('a', 'one'),
      Array.fromAsync(workspace.read('a')),
      workspace.inspect(['true'], { signal: new AbortController().signal, maxBytes: 1 }),
      workspace.job('first').start({ command: 'true', timeoutMs: 60_000, interactive: false }),
    ]);
    await sandbox.close();

    for (const { reason } of outcomes) {
      expect(reason).toBeInstanceOf(SystemRefusal);
      expect(reason.message).toMatch(/^The sandbox cannot start: .*no space left on device/is);
    }
  });

  test.skipIf(noLoopDisk)('a command is ended at its time limit, though its verdict must wait for room', async () => {
    using disk = createLoopDisk(16);
    const sandbox = sandboxOn(disk);
    const job = sandbox.workspace('chat').job('slow');
    const seconds = `100.${process.pid}`;
    const isRunning = () => allProcesses().some(({ pid }) => runsWithArgument(pid, seconds));
    await job.start({ command: `sleep ${seconds}`, timeoutMs: 3000, interactive: false });
    await until('it runs', isRunning);
    disk.fillWith(join(disk.path, 'ballast'));

    await until('it is ended', () => !isRunning());

    rmSync(join(disk.path, 'ballast'));
    expect(await job.wait({ signal: new AbortController().signal })).toMatchObject({
      cause: 'It ran past its time limit of 3 s.',
    });
    await sandbox.close();
  });

  test.skipIf(!existsSync('/dev/full'))('a log that cannot be written ends nothing', () => {
    const logger = join(import.meta.dirname, '../../src/system/logger.ts');
    const program = `const { createLogger } = await import(${JSON.stringify(logger)});
      const log = createLogger({ level: 'info', mask: (text) => text });
      for (let line = 0; line < 3000; line++) log.info('x'.repeat(1000));
      setTimeout(() => console.log('alive'));`;
    const argv = ['-c', '"$0" --input-type=module -e "$1" 2>/dev/full', process.execPath, program];
    expect(execFileSync('sh', argv, { encoding: 'utf8' })).toBe('alive\n');
  });
});
