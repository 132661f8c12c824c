/** `npm run chaos -- [--seed N] [--faults N]`. It exits with 1 if a promise was broken. */
import { randomInt } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import copyProgram from '../harness/program.ts';
import { KINDS_OF_FAULT, runChaos } from './run.ts';

function whole(text: string) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Use a whole number.');
  return Number(text);
}

const { seed = randomInt(1e6), faults } = new Command('npm run chaos --')
  .option('--seed <number>', 'repeats the order of work and faults (default: a random one)', whole)
  .option('--faults <number>', 'how many faults to inject', whole, 5 * KINDS_OF_FAULT)
  .parse()
  .opts();

const removeProgram = copyProgram();
const startedAt = performance.now();
const say = (line: string) =>
  console.log(`${((performance.now() - startedAt) / 1000).toFixed(1).padStart(6)} s  ${line}`);

// The service is in a process group of its own, so Ctrl-C alone would leave it running.
const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));

say(`Seed ${seed}`);
const { totals, violations, log } = await runChaos({ seed, faults, say, interrupted }).finally(removeProgram);

console.log();
for (const name of Object.keys(totals).sort()) console.log(`${String(totals[name]).padStart(8)}  ${name}`);
console.log();
say(`Violations: ${violations.length}`);
if (violations.length > 0) {
  const path = join(mkdtempSync(join(tmpdir(), 'holdfast-chaos-')), 'service.log');
  writeFileSync(path, log);
  console.log(`The service's log is in ${path}. Repeat with: npm run chaos -- --seed ${seed} --faults ${faults}`);
}
process.exit(violations.length > 0 ? 1 : 0);
