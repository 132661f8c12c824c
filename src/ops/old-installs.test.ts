import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newHome } from '../../tests/harness/servers.ts';
import { deleteOldInstalls } from './old-installs.ts';

const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000);

function install(cache: string, name: string, { installed = 100, used = undefined } = {}) {
  const folder = join(cache, name);
  mkdirSync(join(folder, 'bin'), { recursive: true });
  copyFileSync('/bin/sleep', join(folder, 'bin/node'));
  for (const [mark, hours] of Object.entries({ '.complete': installed, ...(used && { '.used': used }) })) {
    writeFileSync(join(folder, mark), '');
    utimesSync(join(folder, mark), hoursAgo(hours), hoursAgo(hours));
  }
  utimesSync(folder, hoursAgo(installed), hoursAgo(installed));
  return folder;
}

const filled = (cache: string) => readdirSync(cache).filter((name) => existsSync(join(cache, name, '.complete')));

test('nothing goes until the new toolchain has served for a day', async () => {
  const cache = newHome();
  install(cache, 'toolchain-1');
  expect(await deleteOldInstalls(install(cache, 'toolchain-2', { installed: 23 }))).toBe(0);
  expect(filled(cache)).toEqual(['toolchain-1', 'toolchain-2']);
});

test('then those go that nobody has started since, and that no process runs from', async () => {
  const cache = newHome();
  install(cache, 'media');
  install(cache, 'package-1', { used: 30 });
  install(cache, 'toolchain-1');
  install(cache, 'toolchain-2', { used: 2 });
  const running = spawn(join(install(cache, 'toolchain-3'), 'bin/node'), ['600'], { argv0: 'node' });
  onTestFinished(() => void running.kill());
  await once(running, 'spawn');
  const current = install(cache, 'toolchain-4', { installed: 25 });

  expect(await deleteOldInstalls(current)).toBe(2);
  expect(filled(cache)).toEqual(['media', 'toolchain-2', 'toolchain-3', 'toolchain-4']);
  expect(realpathSync(join(cache, 'toolchain-1/bin/node'))).toBe(join(realpathSync(current), 'bin/node'));
  expect(await deleteOldInstalls(current)).toBe(0);
});
