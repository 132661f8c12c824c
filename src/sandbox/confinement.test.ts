import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { localSandbox, processesOf, temporaryHome } from '../../tests/sandbox/local.ts';
import { succeeded } from '../../tests/sandbox/open.ts';
import { isRoot, startService, USERS } from '../../tests/sandbox/service.ts';
import { SYSTEM_PATH } from './programs.ts';

describe.each(USERS)('as %s', (user) => {
  test("the service's secrets are in no environment that a command can read", async () => {
    const { run } = startService({ user, env: { OPENAI_API_KEY: 'dummy-secret' } });
    const { output } = await run(String.raw`env; cat /proc/[0-9]*/environ | tr '\0' '\n'`);
    expect(output).toContain('HOME=/workspace');
    expect(output).not.toContain('dummy-secret');
  });

  test('a command sees its own files and processes, and can change nothing else', async () => {
    const { run, home, workspaceId, start } = startService({ user });
    writeFileSync(join(home, '.env'), 'KEY=dummy-secret');
    await start('sleep 600');

    expect(await run(`ls ${home} /home /etc/shadow 2>&1 | grep -c 'No such file'`)).toEqual(succeeded('3\n'));
    expect(await run('cat /proc/[0-9]*/comm | grep -c sleep; ls /proc/$$/fd; true')).toEqual(succeeded('0\n0\n1\n2\n'));
    const writable =
      'for path in / /usr /etc /etc/hosts /dev $(which node) /proc/sys/kernel/core_pattern /workspace /tmp';
    expect(await run(`${writable}; do [ -w $path ] && echo $path; done`)).toEqual(succeeded('/workspace\n/tmp\n'));
    expect((await run('unshare --user true')).exitCode).toBe(1);

    await run('touch made');
    expect(statSync(join(home, 'workspaces', workspaceId, 'made')).uid).not.toBe(0);
    const helpers = processesOf(home).filter(({ command }) => /holder\.py|holdfast-job|^sleep/.test(command));
    expect(new Set(helpers.map(({ uid }) => uid === 0))).toEqual(new Set([false]));
  });

  test("a port that is open on the host's loopback is refused", async () => {
    const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');

    const { output } = await startService({ user }).run(`: </dev/tcp/127.0.0.1/${server.address().port}`);
    expect(output).toContain('Connection refused');
  });

  test('files outside the workspace are neither read nor written, by a path or through a link', async () => {
    const { run, read, write, home } = startService({ user });
    const secret = join(home, '.env');
    writeFileSync(secret, 'dummy-secret');
    await run(`ln -s ${secret} absolute; ln -s ../../.env relative; ln -s ${home} folder; ln -s /etc/passwd system`);

    for (const path of ['../../.env', secret, 'absolute', 'relative', 'folder/.env', 'system']) {
      await expect(read(path)).rejects.toThrow(/^SandboxError: .*outside the workspace/);
      await expect(write(path, 'changed')).rejects.toThrow(/^SandboxError: .*outside the workspace/);
    }
    expect(readFileSync(secret, 'utf8')).toBe('dummy-secret');
  });

  test('the usual programs run under the default caps, and have TLS roots', async () => {
    const { run } = startService({ user });
    const python = 'import ssl; print(ssl.create_default_context().cert_store_stats()["x509_ca"] > 50)';
    const others = 'git init -q 2>/dev/null && curl -V >/dev/null && rg -V >/dev/null && whoami';
    expect(await run(`python3 -c '${python}' && node -p 6*7 && ${others}`)).toEqual(succeeded('True\n42\nagent\n'));
  });

  test('recreate ends the jobs and empties the workspace, and follows no link', async () => {
    const { run, start, recreate, home } = startService({ user });
    writeFileSync(join(home, 'kept'), '');
    await run(
      `mkdir -p locked/inner; touch locked/inner/file /tmp/file; chmod 0 locked/inner locked; ln -s ${home} link`,
    );
    const id = crypto.randomUUID();
    await start('sleep 600', { id });
    await run('chmod 0 /workspace');

    await recreate();
    expect(await run('touch again', { id })).toEqual({ kind: 'killed', output: '' });
    expect(await run('ls -A; [ ! -e /tmp/file ]')).toEqual(succeeded(''));
    expect(existsSync(join(home, 'kept'))).toBe(true);
  });
});

test('pip and npm install into the workspace, and what they install is on PATH', async () => {
  const { run, workspace, files } = localSandbox({ SANDBOX_NETWORK: false });
  const info = 'wheel/greet-1.dist-info';
  const sources = {
    'wheel/greet.py': 'def main(): print("from pip")',
    [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: greet\nVersion: 1\n',
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: '[console_scripts]\ngreet = greet:main\n',
    [`${info}/RECORD`]: '',
    'hail/package.json': JSON.stringify({ name: 'hail', version: '1.0.0', bin: 'main.js' }),
    'hail/main.js': '#!/usr/bin/env node\nconsole.log("from npm")',
  };
  for (const [path, content] of Object.entries(sources)) await workspace.write(path, content);

  const installed = await run(`set -e
    (cd wheel && python3 -m zipfile -c ../greet-1-py3-none-any.whl *)
    pip install --no-index greet-1-py3-none-any.whl
    npm install --offline -g --install-links ./hail
    npm install --offline ./hail`);
  expect(installed).toMatchObject({ exitCode: 0 });
  expect(await run('greet; hail')).toEqual(succeeded('from pip\nfrom npm\n'));
  for (const path of ['.local/bin/greet', '.local/bin/hail', 'node_modules/hail']) {
    expect(existsSync(join(files, path)), path).toBe(true);
  }
});

test("a workspace's jobs share localhost and /tmp, and another workspace's do not", async () => {
  const { start, run, home } = localSandbox();
  await start('echo served >/tmp/index.html; exec python3 -m http.server -d /tmp 8000');
  const probe = 'curl -s localhost:8000; cat /tmp/index.html 2>/dev/null';

  await expect.poll(() => run(probe)).toEqual(succeeded('served\nserved\n'));
  expect(await localSandbox({}, home).run(probe)).toMatchObject({ exitCode: 1, output: '' });
});

test.each([0o700, 0o711, 0o755])('a home folder works with mode %o, under a strict umask', async (mode) => {
  const home = join(temporaryHome(), "it's a $HOME");
  mkdirSync(home);
  chmodSync(home, mode);
  const { run, write } = startService({ home, before: ['sh', '-c', 'umask 077; exec "$@"', 'sh'] });
  await write('note', 'hello\n');
  expect(await run('cat note; whoami')).toEqual(succeeded('hello\nagent\n'));
});

test.runIf(isRoot)(
  "root's programs and home folder can be under a private folder, of which nothing else is seen",
  async () => {
    const root = temporaryHome();
    const [home, tools] = [join(root, '.holdfast'), join(root, '.cache/tools')];
    writeFileSync(join(root, 'secret'), '');
    const { run } = startService({
      home,
      mounts: ['--bind', dirname(dirname(process.execPath)), tools],
      env: { PATH: `${tools}/bin:${process.env.PATH}` },
    });
    expect(await run(`node -p process.execPath; ls -A ${root}`)).toEqual(succeeded(`${tools}/bin/node\n.cache\n`));
  },
);

describe('where bubblewrap cannot work', () => {
  test('a missing program is named, with the fix', async () => {
    const copies = [...process.env.PATH.split(':'), ...SYSTEM_PATH].map((bin) => join(bin, 'bwrap')).filter(existsSync);
    const { run } = startService({ mounts: copies.flatMap((copy) => ['--ro-bind', '/dev/null', realpathSync(copy)]) });
    await expect(run('true')).rejects.toThrow(/^SandboxError: .*bwrap is not installed.*install bubblewrap/);
  });

  test('a machine that allows no user namespaces is refused with the cause, and nothing is claimed', async () => {
    const mounts = ['--unshare-user', '--disable-userns', '--uid', '1000', '--gid', '1000'];
    const { run, read, home, workspaceId } = startService({ mounts });
    const id = crypto.randomUUID();
    const refusal = /^SandboxError: The sandbox cannot start: .*unshare.*user namespaces.*SANDBOX_BACKEND=host/;
    await expect(run('echo ran', { id })).rejects.toThrow(refusal);
    await expect(read('file')).rejects.toThrow(refusal);

    const mended = startService({ mounts, home, workspaceId, settings: { SANDBOX_BACKEND: 'host' } });
    expect(await mended.run('echo ran', { id })).toEqual(succeeded('ran\n'));
    expect(await mended.warnings()).toEqual([expect.stringContaining('unconfined')]);
  });
});

test.each(['docker', 'broker'])('SANDBOX_BACKEND=%s uses bubblewrap and says so', async (SANDBOX_BACKEND) => {
  const { run, warnings } = localSandbox({ SANDBOX_BACKEND, SANDBOX_NETWORK: false });
  expect(await run('pwd')).toEqual(succeeded('/workspace\n'));
  expect(warnings).toEqual([expect.stringContaining('run in bubblewrap')]);
});
