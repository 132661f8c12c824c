/** What sleeping tasks cost through a restart, beside none. An argument gives their number. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { calls, says, startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { until } from '../harness/wait.ts';
import { cpuSecsOf, ownMibOf } from './scale/measure.ts';

const SLEEPERS = Number(process.argv[2] ?? 10_000);
const AT_ONCE = 20;
const WARM_UPS = 20;
const ANSWERS = 40;
/** Of each kind of sleeper. */
const SAMPLE = 10;
const SETTLING_SECS = 15;
/** Two sweeps. */
const IDLE_SECS = 60;
/** It ends once the restart has been measured. */
const NAP_SECS = 150;
const PATIENCE_MS = 300_000;

await using stack = new AsyncDisposableStack();
stack.defer(copyProgram());
const model = stack.adopt(await startModel(), (fake) => fake.close());
const telegram = stack.adopt(await startTelegram(), (fake) => fake.close());

const everyone = [];
const newUsers = (length) =>
  Array.from({ length }, () => {
    everyone.push(telegram.user(1001 + everyone.length));
    return everyone.at(-1);
  });
const [asked, waiting, napping] = [Math.ceil(SLEEPERS / 2), Math.floor(SLEEPERS / 2) - SAMPLE, SAMPLE].map(newUsers);
const [earlyVisitors, lateVisitors] = [1 + WARM_UPS + ANSWERS, 1 + WARM_UPS + ANSWERS].map(newUsers);

const service = prepareService({
  ...model.settings,
  TELEGRAM_TOKEN: telegram.token,
  TELEGRAM_API_ROOT: telegram.url,
  TELEGRAM_ALLOWED_USERS: everyone.map(({ id }) => id).join(),
});
stack.defer(service.dispose);

const PLAYS = {
  Ask: calls('ask_user', { question: 'Which one?', options: ['Red', 'Blue'] }),
  Wait: calls('wait', { seconds: 86_400 }),
  Nap: calls('wait', { seconds: NAP_SECS }),
};
let requests = 0;
model.script = ({ messages }) => {
  requests++;
  model.requests.length = 0;
  return (messages.length === 1 && PLAYS[/\w+$/.exec(messages[0].text)[0]]) || says('Done.');
};

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const round = (value, digits = 1) => Number(value.toFixed(digits));
const cpuSecs = () => service.processes().reduce((sum, found) => sum + cpuSecsOf(found), 0);
const countTasks = async (which) => (await service.sql(`select count(*)::int from tasks where ${which}`))[0].count;

/** Gives the processor milliseconds from now on, for each of `count` pieces of work. */
function startMeter() {
  const read = () => [cpuSecs(), cpuSecsOf(service), cpuSecsOf({ pid: service.pidOf('temporal') })];
  const before = read();
  return (count) => {
    const [all, own, temporal] = read().map((secs, index) => Math.round(((secs - before[index]) * 1000) / count));
    return `${all} (the service ${own}, Temporal ${temporal})`;
  };
}

/** When Telegram was given the user's answer. */
async function answerAt(user) {
  await until('the answer arrives', () => user.texts().includes('Done.'), PATIENCE_MS);
  return telegram.calls.findLast(({ args }) => Number(args.chat_id) === user.id && args.text === 'Done.').at;
}

/** One at a time. */
async function msToAnswer(users, act) {
  const times = [];
  for (const user of users) {
    const startMs = Date.now();
    act(user);
    times.push((await answerAt(user)) - startMs);
  }
  return times;
}

async function putToSleep(users, text) {
  const before = requests;
  for (const [index, user] of users.entries()) {
    user.says(text);
    await until('most have been taken up', () => requests - before > index - AT_ONCE, PATIENCE_MS);
  }
  await until('each sees its question or its wait', () => users.every(({ messages }) => messages[0]), PATIENCE_MS);
}

/** Kills the service, Postgres and Temporal. The first visitor writes while they are down. */
async function throughRestart([first, ...visitors]) {
  await service.cutPower();
  telegram.calls.length = 0;
  const startMs = Date.now();
  first.says('Hi');
  await service.start();
  const listensMs = Date.now() - startMs;
  const answersMs = (await answerAt(first)) - startMs;

  await sleep(SETTLING_SECS * 1000);
  const startCpuSecs = cpuSecs();
  await sleep(IDLE_SECS * 1000);
  const idle = {
    'Processor seconds of the restart': round(startCpuSecs),
    'Idle cores': round((cpuSecs() - startCpuSecs) / IDLE_SECS, 3),
    'Messages sent or edited by then': telegram.calls.filter(({ args }) => args.text).length,
    'The service, MiB': ownMibOf(service.pid),
    'Temporal, MiB': ownMibOf(service.pidOf('temporal')),
  };

  await msToAnswer(visitors.slice(0, WARM_UPS), (user) => user.says('Hi'));
  const meter = startMeter();
  const times = await msToAnswer(visitors.slice(WARM_UPS), (user) => user.says('Hi'));
  const cpuMs = meter(ANSWERS);
  const [{ bytes }] = await service.sql('select pg_database_size(current_database()) as bytes');
  return {
    'Restart until it listens, s': round(listensMs / 1000),
    'Restart until its first answer, s': round(answersMs / 1000),
    ...idle,
    'A new message, median ms': median(times),
    'A new message, worst ms': Math.max(...times),
    'A new message, processor ms': cpuMs,
    "Postgres's data, MiB": Math.round(bytes / 2 ** 20),
    "Temporal's file, MiB": Math.round(statSync(join(service.home, 'temporal/temporal.db')).size / 2 ** 20),
  };
}

await service.start();
const none = await throughRestart(earlyVisitors);

const [startMs, meter] = [Date.now(), startMeter()];
await putToSleep(asked, 'Ask');
await putToSleep(waiting, 'Wait');
await putToSleep(napping, 'Nap');
await until('all sleep', async () => (await countTasks(`state = 'open' and asleep`)) === SLEEPERS, PATIENCE_MS);
// Time to record the messages that Telegram has just taken.
await sleep(1000);
console.log(
  `Putting ${SLEEPERS} tasks to sleep took ${Math.round((Date.now() - startMs) / 1000)} s.`,
  `Processor ms for each: ${meter(SLEEPERS)}.`,
  `The service then had ${ownMibOf(service.pid)} MiB, and Temporal ${ownMibOf(service.pidOf('temporal'))}.`,
);

const all = await throughRestart(lateVisitors);
console.table(
  Object.fromEntries(Object.keys(all).map((name) => [name, { None: none[name], [`${SLEEPERS} asleep`]: all[name] }])),
);

const sample = asked.filter((_, index) => index % Math.ceil(asked.length / SAMPLE) === 0);
const wakeTimes = await msToAnswer(sample, (user) => user.presses('Blue'));
console.log(`${sample.length} were answered, and finished after ${median(wakeTimes)} ms; the median.`);

const lateMs = [];
for (const user of napping) {
  const [{ due }] = await service.sql(
    `select waits_until as due from calls join tasks on tasks.id = task_id join chats on chats.id = chat_id
     where address = $1`,
    user.address,
  );
  lateMs.push((await answerAt(user)) - due);
}
console.log(`${SAMPLE} woke by themselves, and finished ${median(lateMs)} ms after their time; the median.`);

const woken = sample.length + SAMPLE;
const asleep = await countTasks(`state = 'open' and asleep`);
const surplus = requests - (everyone.length + woken);
console.log(`${asleep} still sleep, and ${surplus} model requests were made twice.`);
if (asleep !== SLEEPERS - woken || surplus !== 0) process.exitCode = 1;
