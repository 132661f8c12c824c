/** How long `--help` and `status` take from a shell, launcher included. Each is to stay under half a second. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { startModel } from '../fakes/model/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';

const RUNS = 15;
const launcher = join(import.meta.dirname, '../../holdfast');

const removeProgram = copyProgram();
const model = await startModel();
const service = prepareService(model.settings);

function time(label: string, args: string[], expectedCode = 0): void {
  const times = Array.from({ length: RUNS }, () => {
    const startedAt = performance.now();
    const { status, stderr } = spawnSync(launcher, ['--home', service.home, ...args], { encoding: 'utf8' });
    if (status !== expectedCode) throw new Error(`${label} exited with ${status}: ${stderr}`);
    return Math.round(performance.now() - startedAt);
  }).sort((one, other) => one - other);
  console.log(`${label}: median ${times[Math.floor(RUNS / 2)]} ms, slowest ${times.at(-1)} ms, of ${RUNS} runs`);
}

try {
  time('--help', ['--help']);
  time('status, with no service', ['status'], 1);
  await service.start();
  time('status', ['status']);
  time('sessions', ['sessions']);
} finally {
  await service.dispose();
  await model.close();
  removeProgram();
}
