// Vitest's global set-up, which benchmarks call too. Tests run a copy of the build, which sees neither
// the checkout's .env and node_modules, nor a later rebuild.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export default function copyProgram() {
  const checkout = join(import.meta.dirname, '../..');
  execFileSync(join(checkout, 'holdfast'), ['--help'], { stdio: ['ignore', 'ignore', 'inherit'] });

  const copy = mkdtempSync(join(tmpdir(), 'holdfast-program-'));
  chmodSync(copy, 0o755);
  for (const path of ['dist', 'docs', 'package.json', 'scripts', 'src/client/bundled.js'])
    cpSync(join(checkout, path), join(copy, path), { recursive: true });
  process.env.PROGRAM_UNDER_TEST = join(copy, 'dist');
  // For every Node process that inherits this environment.
  process.env.NODE_COMPILE_CACHE = join(copy, 'compiled');
  return () => rmSync(copy, { recursive: true, force: true });
}

/** What the launcher gives Node to run a script of the build. */
export function nodeArguments(script = 'main.js') {
  const dist = process.env.PROGRAM_UNDER_TEST;
  const snapshot = join(dist, 'node.snapshot');
  const flags = join(dist, '../scripts/node-flags');
  // A model can be graded on an older checkout, which has neither.
  const tuning = existsSync(flags)
    ? [...readFileSync(flags, 'utf8').trim().split(' '), `--snapshot-blob=${snapshot}`]
    : [];
  return [...tuning, join(dist, script)];
}

/** All that the program inherits from the tests. */
export function bareEnvironment() {
  const { PATH, NODE_COMPILE_CACHE } = process.env;
  return { PATH, NODE_COMPILE_CACHE };
}
