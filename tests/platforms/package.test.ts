import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { calls, says, startModel } from '../fakes/model/index.ts';

const checkout = join(import.meta.dirname, '../..');
const toolchains = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'holdfast');

/** A user's machine that has the toolchain, and nothing else of Holdfast. Its Node is the system's, if there is one. */
function newMachine() {
  const root = mkdtempSync(join(tmpdir(), 'holdfast-package-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  mkdirSync(join(root, 'cache/holdfast'), { recursive: true });
  for (const name of readdirSync(toolchains).filter((name) => name.startsWith('toolchain-'))) {
    symlinkSync(join(toolchains, name), join(root, 'cache/holdfast', name));
  }
  // `npm run` passes on this checkout's own .npmrc.
  const { npm_config_ignore_scripts, npm_config_local_prefix, ...inherited } = process.env;
  const PATH = [
    ...process.env.PATH.split(':').filter((bin) => !bin.startsWith(toolchains)),
    dirname(process.execPath),
  ].join(':');
  const env = { ...inherited, PATH, XDG_CACHE_HOME: join(root, 'cache'), HOLDFAST_HOME: join(root, 'home') };
  const run = async (program: string, args: string[], { cwd = root, more = {} } = {}) =>
    (await promisify(execFile)(program, args, { cwd, env: { ...env, ...more } })).stdout.trim();
  return { root, run };
}

async function expectItRunsATask({ run }: ReturnType<typeof newMachine>, holdfast: string) {
  const model = await startModel();
  onTestFinished(model.close);
  model.plays(calls('execute_command', { command: 'echo $((6 * 7))' }), ({ messages }) => says(messages.at(-1).text));
  expect(await run(holdfast, ['run', 'Multiply'], { more: model.settings })).toBe('42\n[Exit code 0.]');
}

async function lastCommit({ run }: ReturnType<typeof newMachine>) {
  return `git+file://${checkout}#${await run('git', ['rev-parse', 'HEAD'], { cwd: checkout })}`;
}

const installedBeside = (folder: string) => readdirSync(folder).filter((name) => !name.startsWith('.'));

test('from npm pack, installed globally', async () => {
  const machine = newMachine();
  const { root, run } = machine;
  const packed = await run('npm', ['pack', '--silent', '--pack-destination', root], { cwd: checkout });
  await run('npm', ['install', '--global', '--prefix', root, join(root, packed)]);
  await expectItRunsATask(machine, join(root, 'bin/holdfast'));
  expect(await run(join(root, 'bin/holdfast'), ['service', 'install', '--print'])).toContain(
    join(root, 'lib/node_modules/holdfast/holdfast'),
  );
});

test('from the git URL of the last commit, installed globally', async () => {
  const machine = newMachine();
  const { root, run } = machine;
  await run('npm', ['install', '--global', '--prefix', root, await lastCommit(machine)]);
  expect(installedBeside(join(root, 'lib/node_modules/holdfast/node_modules'))).toEqual(['zod']);
  await expectItRunsATask(machine, join(root, 'bin/holdfast'));
});

test('from that URL as a dependency, which gives the client', async () => {
  const machine = newMachine();
  const { root, run } = machine;
  writeFileSync(join(root, 'package.json'), '{}');
  await run('npm', ['install', await lastCommit(machine)]);
  expect(installedBeside(join(root, 'node_modules'))).toEqual(['holdfast', 'zod']);
  const script = "console.log(typeof (await import('holdfast')).createClient)";
  expect(await run('node', ['--input-type=module', '--eval', script])).toBe('function');
  await expectItRunsATask(machine, join(root, 'node_modules/.bin/holdfast'));
});
