import { expect, test } from 'vitest';
import { killAll, localSandbox, processesOf, stillRunning, withoutHelpers } from '../../../tests/sandbox/local.ts';
import { signal, UNTIL_GO } from '../../../tests/sandbox/open.ts';

test('a job that loses only its wrapper is lost, and does not run on uncapped', async () => {
  const { start, home } = localSandbox();
  const job = await start('sleep 600');
  await expect.poll(() => processesOf(home).some(({ command }) => command === 'sleep 600')).toBe(true);
  const tree = withoutHelpers(processesOf(home));

  killAll(tree.filter(({ parent }) => !tree.some(({ pid }) => pid === parent)));
  expect(await job.wait({ signal })).toEqual({ kind: 'lost' });
  expect(stillRunning(tree)).toEqual([]);
});

test('only a few idle workspaces stay warm, and close leaves only what a running job needs', async () => {
  const { sandbox, start, workspace, home } = localSandbox();
  const holders = () => processesOf(home).filter(({ command }) => command.includes('holdfast-network'));
  const busy = await start(UNTIL_GO);
  const options = { signal, maxBytes: 100 };
  await Promise.all(Array.from({ length: 7 }, () => sandbox.workspace(crypto.randomUUID()).inspect(['true'], options)));
  await expect.poll(holders).toHaveLength(1 + 4);

  await sandbox.close();
  await expect.poll(holders).toHaveLength(1);
  expect(await busy.end()).toBeUndefined();

  await workspace.write('go', '');
  await expect.poll(() => processesOf(home)).toEqual([]);
});

test('an inspection has no network', async () => {
  const { stdout } = await localSandbox().workspace.inspect(['grep', '-c', ':', '/proc/net/dev'], {
    signal,
    maxBytes: 10,
  });
  expect(stdout).toBe('1\n');
});
