import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { localSandbox, temporaryHome } from '../../../tests/sandbox/local.ts';
import { succeeded } from '../../../tests/sandbox/open.ts';
import { isRoot, startService, USERS } from '../../../tests/sandbox/service.ts';
import { SYSTEM_PATH } from '../programs.ts';

test.each(USERS)('as %s, a command has the usual programs, and sees no other processes or users', async (user) => {
  const { run, start } = startService({ user });
  await start('sleep 600');
  // The way to a toolchain in a user's cache leads through /home.
  const users = process.execPath.startsWith('/home/') ? `'${import.meta.dirname}'` : '/home';
  expect(await run(`ls ${users} /etc/shadow 2>&1 | grep -c 'No such file'`)).toEqual(succeeded('2\n'));
  expect(await run('cat /proc/[0-9]*/comm | grep -c sleep; node -p 6*7; python3 -c "print(1)"')).toEqual(
    succeeded('0\n42\n1\n'),
  );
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

test('SANDBOX_BACKEND=broker with no broker named uses bubblewrap and says so', async () => {
  const { run, warnings } = localSandbox({ SANDBOX_BACKEND: 'broker', SANDBOX_NETWORK: false });
  expect(await run('pwd')).toEqual(succeeded('/workspace\n'));
  expect(warnings).toEqual([expect.stringContaining('run in bubblewrap')]);
});

test('what was installed with an earlier toolchain runs on the present one', async () => {
  const cache = temporaryHome();
  chmodSync(cache, 0o755);
  const [former, present] = [join(cache, 'toolchain-1'), join(cache, 'toolchain-2')];
  mkdirSync(former);
  const { run } = startService({
    mounts: ['--bind', dirname(dirname(process.execPath)), present],
    env: { PATH: `${present}/bin:${process.env.PATH}` },
  });
  const script = `printf '#!${former}/bin/python3\\nprint(6 * 7)' >script; chmod +x script; ./script`;
  expect(await run(script)).toEqual(succeeded('42\n'));
});

test("Holdfast's image says what it needs to run commands", async () => {
  const { run } = startService({ env: { container: 'holdfast' } });
  await expect(run('true')).rejects.toThrow(/no sandbox of its own.*SANDBOX_BACKEND=docker/);
});
