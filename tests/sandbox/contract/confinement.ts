import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { processesOf } from '../local.ts';
import { succeeded, UNTIL_GO } from '../open.ts';

export function confinementContract({ startService }) {
  test("the service's secrets are in no environment that a command can read", async () => {
    const { run } = startService({ env: { OPENAI_API_KEY: 'dummy-secret' } });
    const { output } = await run(String.raw`env; cat /proc/[0-9]*/environ | tr '\0' '\n'`);
    expect(output).toContain('HOME=/workspace');
    expect(output).not.toContain('dummy-secret');
  });

  test("a port that is open on the host's loopback is refused", async () => {
    const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');

    const { output } = await startService().run(`: </dev/tcp/127.0.0.1/${server.address().port}`);
    expect(output).toContain('Connection refused');
  });

  test('files outside the workspace are neither read nor written, by a path or through a link', async () => {
    const { run, read, write, home } = startService();
    const secret = join(home, '.env');
    writeFileSync(secret, 'dummy-secret');
    await run(`ln -s ${secret} absolute; ln -s ../../.env relative; ln -s ${home} folder; ln -s /etc/passwd system`);

    for (const path of ['../../.env', secret, 'absolute', 'relative', 'folder/.env', 'system']) {
      await expect(read(path)).rejects.toThrow(/^SandboxError: .*outside the workspace/);
      await expect(write(path, 'changed')).rejects.toThrow(/^SandboxError: .*outside the workspace/);
    }
    expect(readFileSync(secret, 'utf8')).toBe('dummy-secret');
  });

  test('recreate ends the jobs and empties the workspace, and follows no link', async () => {
    const { run, start, recreate, home } = startService();
    writeFileSync(join(home, 'kept'), '');
    await run(
      `mkdir -p locked/inner; touch locked/inner/file /tmp/file; chmod 0 locked/inner locked; ln -s ${home} link`,
    );
    const id = crypto.randomUUID();
    await start('touch go; sleep 600', { id });
    // A job counts as started before it has entered its workspace.
    await run(`${UNTIL_GO}; chmod 0 /workspace`);

    await recreate();
    expect(await run('touch again', { id })).toEqual({ kind: 'killed', output: '' });
    expect(await run('ls -A; [ ! -e /tmp/file ]')).toEqual(succeeded(''));
    expect(existsSync(join(home, 'kept'))).toBe(true);
  });

  test('a command sees its own files, and can change nothing else', async () => {
    const { run, home, workspaceId, start } = startService();
    writeFileSync(join(home, '.env'), 'KEY=dummy-secret');
    await start('sleep 600');

    expect(await run(`ls ${home} ${import.meta.dirname} 2>&1 | grep -c 'No such file'`)).toEqual(succeeded('2\n'));
    expect(await run('ls /proc/$$/fd; true')).toEqual(succeeded('0\n1\n2\n'));
    const writable =
      'for path in / /usr /etc /etc/hosts /dev $(type -p node) /proc/sys/kernel/core_pattern /workspace /tmp';
    expect(await run(`${writable}; do [ -w $path ] && echo $path; done`)).toEqual(succeeded('/workspace\n/tmp\n'));
    expect((await run('unshare --user true')).exitCode).toBe(1);

    await run('touch made');
    expect(statSync(join(home, 'workspaces', workspaceId, 'made')).uid).not.toBe(0);
    const all = processesOf(home);
    const holders = all.filter(({ command }) => command.includes('holdfast-network')).map(({ parent }) => parent);
    const helpers = all.filter(
      ({ pid, command }) =>
        holders.includes(pid) || /holdfast-network|supervisor\.py|holdfast-job|^sleep/.test(command),
    );
    expect(new Set(helpers.map(({ uid }) => uid === 0))).toEqual(new Set([false]));
  });
}
