/** What it costs to wait: for nothing, for a model, for commands and for background jobs. Arguments pick among those. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { calls, says, startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { until } from '../harness/wait.ts';
import { cpuSecsOf } from './scale/measure.ts';

const SETTLING_SECS = 10;
/** Long enough to hold each of the rare things that a wait does: its heartbeat, the sweep and the renewal of its clock. */
const MEASURED_SECS = 120;
const AT_ONCE = 5;

const sleeps = (more: object) => calls('execute_command', { command: 'sleep 3000', timeout_secs: 3000, ...more });

/** `isUnderWay` counts the chats that have begun to wait. */
const WAITS = {
  nothing: { chats: 0, play: () => says('Unused.'), isUnderWay: 'select from tasks' },
  models: { chats: 150, play: () => new Promise(() => {}), isUnderWay: 'select from inputs where turn is not null' },
  commands: { chats: 200, play: () => sleeps({}), isUnderWay: 'select from calls where claimed_at is not null' },
  jobs: { chats: 200, play: () => sleeps({ background: true }), isUnderWay: `select from tasks where state = 'done'` },
};

function spentBy(service) {
  const temporal = { pid: service.pidOf('temporal') };
  return {
    'Cores in all': service.processes().reduce((sum, found) => sum + cpuSecsOf(found), 0),
    Service: cpuSecsOf(service),
    Temporal: cpuSecsOf(temporal),
    "Temporal's writes, MB/s": /^wchar: (\d+)/m.exec(readFileSync(`/proc/${temporal.pid}/io`, 'utf8'))[1] / 1e6,
  };
}

async function measure({ chats, play, isUnderWay }) {
  await using stack = new AsyncDisposableStack();
  const model = stack.adopt(await startModel(), (fake) => fake.close());
  const telegram = stack.adopt(await startTelegram(), (fake) => fake.close());
  model.script = ({ messages }) => (messages.length > 1 ? says('Started.') : play());
  const ids = Array.from({ length: chats }, (_, index) => 1001 + index);
  const bot = { TELEGRAM_TOKEN: telegram.token, TELEGRAM_API_ROOT: telegram.url };
  const service = prepareService({ ...model.settings, ...bot, TELEGRAM_ALLOWED_USERS: [1000, ...ids].join() });
  stack.defer(service.dispose);

  await service.start();
  for (const [index, id] of ids.entries()) {
    telegram.user(id).says('Wait');
    await until('most are waiting', async () => (await service.sql(isUnderWay)).length > index + 1 - AT_ONCE);
  }
  await sleep(SETTLING_SECS * 1000);
  const before = spentBy(service);
  await sleep(MEASURED_SECS * 1000);
  const rates = Object.entries(spentBy(service)).map(([name, now]) => [name, (now - before[name]) / MEASURED_SECS]);
  return { Chats: chats, ...Object.fromEntries(rates.map(([name, rate]) => [name, Number(rate.toFixed(3))])) };
}

const removeProgram = copyProgram();
try {
  const figures = {};
  const picked = process.argv.slice(2);
  for (const name of picked.length > 0 ? picked : Object.keys(WAITS)) figures[name] = await measure(WAITS[name]);
  console.table(figures);
} finally {
  removeProgram();
}
