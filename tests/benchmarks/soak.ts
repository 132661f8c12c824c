/**
 * Whether memory and disk level off over many tasks, of which every fifth runs a command. An argument gives their number.
 * For the second half, Temporal keeps a history for a minute instead of 30 days.
 */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { calls, says, startModel } from '../fakes/model/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { ownMibOf } from './scale/measure.ts';

const TASKS = Number(process.argv[2] ?? 5000);
const ROWS = 10;
const AT_ONCE = 5;
/** A person may send 600 messages in a minute. */
const PACE_MS = 105;

await using stack = new AsyncDisposableStack();
stack.defer(copyProgram());
const model = stack.adopt(await startModel(), (fake) => fake.close());
model.script = (request) => {
  const last = JSON.stringify(request.messages.at(-1));
  return last.includes('Run it') ? calls('execute_command', { command: 'echo ran' }) : says('Done.');
};
const service = prepareService(model.settings);
stack.defer(service.dispose);

async function runTask(text: string) {
  const { id } = await service.client.call('POST /conversations', { body: {} });
  await service.client.call('POST /conversations/:id/messages', { params: { id }, body: { text } });
  for await (const { type } of service.client.follow(id)) if (type === 'task_closed') break;
}

async function temporal(...args: string[]) {
  const { code, stdout, stderr } = await service.command('temporal', ...args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

await service.start();
const figures = [];
for (let row = 1; row <= ROWS; row++) {
  for (let task = 0; task < TASKS / ROWS; task += AT_ONCE) {
    const tasks = Array.from({ length: AT_ONCE }, (_, index) => runTask(index === 0 ? 'Run it' : 'Hi'));
    await Promise.all([...tasks, sleep(PACE_MS * AT_ONCE)]);
  }
  model.requests.length = 0;
  figures.push({
    Tasks: (row * TASKS) / ROWS,
    Commands: (await service.sql(`select count(*)::int from calls where result is not null`))[0].count,
    'Service, MiB': ownMibOf(service.pid),
    'Temporal, MiB': ownMibOf(service.pidOf('temporal')),
    "Temporal's file, MiB": Math.round(statSync(join(service.home, 'temporal/temporal.db')).size / 2 ** 20),
    Histories: Number(JSON.parse(await temporal('workflow', 'count', '--output=json')).count),
  });
  if (row === ROWS / 2) await temporal('operator', 'namespace', 'update', '-n', 'default', '--retention=1m');
}
console.table(figures);
