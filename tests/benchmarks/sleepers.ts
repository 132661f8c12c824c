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
const ANSWERS = 200;
const VISITORS = 1 + WARM_UPS + ANSWERS;
/** For the last answer's workflows to end. */
const BETWEEN_TURNS_MS = 50;
/** Of each kind of sleeper. */
const SAMPLE = 10;
const SETTLING_SECS = 15;
/** Two sweeps. */
const IDLE_SECS = 60;
/** It ends once the restart has been measured. */
const NAP_SECS = 210;
const PATIENCE_MS = 300_000;

await using stack = new AsyncDisposableStack();
stack.defer(copyProgram());
const model = stack.adopt(await startModel(), (fake) => fake.close());

/** A service with a bot of its own, and a group of users for each of `sizes`. */
async function install(...sizes) {
  const telegram = stack.adopt(await startTelegram(), (fake) => fake.close());
  let lastId = 1000;
  const newUsers = (length) => Array.from({ length }, () => ({ user: telegram.user(++lastId), telegram }));
  const [visitors, ...groups] = [VISITORS, ...sizes].map(newUsers);
  const service = prepareService({
    ...model.settings,
    TELEGRAM_TOKEN: telegram.token,
    TELEGRAM_API_ROOT: telegram.url,
    TELEGRAM_ALLOWED_USERS: [visitors, ...groups].flatMap((group) => group.map(({ user }) => user.id)).join(),
  });
  stack.defer(service.dispose);
  await service.start();
  return { service, telegram, visitors, groups };
}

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
const cpuSecs = (service) => service.processes().reduce((sum, found) => sum + cpuSecsOf(found), 0);

/** Gives the processor milliseconds from now on, for each of `count` pieces of work. */
function startMeter(service) {
  const read = () => [cpuSecs(service), cpuSecsOf(service), cpuSecsOf({ pid: service.pidOf('temporal') })];
  const before = read();
  return (count) => {
    const [all, own, temporal] = read().map((secs, index) => Math.round(((secs - before[index]) * 1000) / count));
    return `${all} (the service ${own}, Temporal ${temporal})`;
  };
}

/** When Telegram was given the user's answer. */
async function answerAt({ user, telegram }) {
  await until('the answer arrives', () => user.texts().includes('Done.'), PATIENCE_MS);
  return telegram.calls.findLast(({ args }) => Number(args.chat_id) === user.id && args.text === 'Done.').at;
}

async function msToAnswer(person, act = (user) => user.says('Hi')) {
  const startMs = Date.now();
  act(person.user);
  return (await answerAt(person)) - startMs;
}

async function putToSleep(people, text) {
  const before = requests;
  for (const [index, { user }] of people.entries()) {
    user.says(text);
    await until('most have been taken up', () => requests - before > index - AT_ONCE, PATIENCE_MS);
  }
  await until('each sees its question or its wait', () => people.every(({ user }) => user.messages[0]), PATIENCE_MS);
}

/** Kills the service, Postgres and Temporal. The first visitor writes while they are down. */
async function restart({ service, telegram, visitors: [first] }) {
  await service.cutPower();
  telegram.calls.length = 0;
  const startMs = Date.now();
  first.user.says('Hi');
  await service.start();
  return {
    'Restart until it listens, s': round((Date.now() - startMs) / 1000),
    'Restart until its first answer, s': round(((await answerAt(first)) - startMs) / 1000),
  };
}

async function idle({ service, telegram }) {
  const startCpuSecs = cpuSecs(service);
  await sleep(IDLE_SECS * 1000);
  const [{ bytes }] = await service.sql('select pg_database_size(current_database()) as bytes');
  return {
    'Processor seconds of the restart': round(startCpuSecs),
    'Idle cores': round((cpuSecs(service) - startCpuSecs) / IDLE_SECS, 3),
    'Messages sent or edited by then': telegram.calls.filter(({ args }) => args.text).length,
    'The service, MiB': ownMibOf(service.pid),
    'Temporal, MiB': ownMibOf(service.pidOf('temporal')),
    "Postgres's data, MiB": Math.round(bytes / 2 ** 20),
    "Temporal's file, MiB": Math.round(statSync(join(service.home, 'temporal/temporal.db')).size / 2 ** 20),
  };
}

/** The installs take turns message by message, since a host's speed drifts by more than they could differ. */
async function answerInTurns(installs, from, count) {
  const meters = installs.map(({ service }) => startMeter(service));
  const times = installs.map(() => []);
  for (let turn = from; turn < from + count; turn++) {
    for (const [index, { visitors }] of installs.entries()) {
      times[index].push(await msToAnswer(visitors[turn]));
      await sleep(BETWEEN_TURNS_MS);
    }
  }
  return times.map((taken, index) => ({
    'A new message, median ms': median(taken),
    'A new message, 95th percentile ms': taken.toSorted((a, b) => a - b)[Math.floor(count * 0.95)],
    'A new message, processor ms': meters[index](count),
  }));
}

const full = await install(Math.ceil(SLEEPERS / 2), Math.floor(SLEEPERS / 2) - SAMPLE, SAMPLE);
const { service } = full;
const [asked, waiting, napping] = full.groups;
const countAsleep = async () =>
  (await service.sql(`select count(*)::int from tasks where state = 'open' and asleep`))[0].count;

const [startMs, meter] = [Date.now(), startMeter(service)];
await putToSleep(asked, 'Ask');
await putToSleep(waiting, 'Wait');
await putToSleep(napping, 'Nap');
await until('all sleep', async () => (await countAsleep()) === SLEEPERS, PATIENCE_MS);
// Time to record the messages that Telegram has just taken.
await sleep(1000);
console.log(
  `Putting ${SLEEPERS} tasks to sleep took ${Math.round((Date.now() - startMs) / 1000)} s.`,
  `Processor ms for each: ${meter(SLEEPERS)}.`,
  `The service then had ${ownMibOf(service.pid)} MiB, and Temporal ${ownMibOf(service.pidOf('temporal'))}.`,
);

const installs = [await install(), full];
const restarts = [await restart(installs[0]), await restart(full)];
await sleep(SETTLING_SECS * 1000);
const idles = await Promise.all(installs.map(idle));
await answerInTurns(installs, 1, WARM_UPS);
const answers = await answerInTurns(installs, 1 + WARM_UPS, ANSWERS);
const [none, all] = installs.map((_, index) => ({ ...restarts[index], ...idles[index], ...answers[index] }));
console.table(
  Object.fromEntries(Object.keys(all).map((name) => [name, { None: none[name], [`${SLEEPERS} asleep`]: all[name] }])),
);

const sample = asked.filter((_, index) => index % Math.ceil(asked.length / SAMPLE) === 0);
const wakeTimes = [];
for (const person of sample) wakeTimes.push(await msToAnswer(person, (user) => user.presses('Blue')));
console.log(`${sample.length} were answered, and finished after ${median(wakeTimes)} ms; the median.`);

const lateMs = [];
for (const person of napping) {
  const [{ due }] = await service.sql(
    `select waits_until as due from calls join tasks on tasks.id = task_id join chats on chats.id = chat_id
     where address = $1`,
    person.user.address,
  );
  lateMs.push((await answerAt(person)) - due);
}
console.log(`${SAMPLE} woke by themselves, and finished ${median(lateMs)} ms after their time; the median.`);

const woken = sample.length + SAMPLE;
const asleep = await countAsleep();
const surplus = requests - (SLEEPERS + installs.length * VISITORS + woken);
console.log(`${asleep} still sleep, and ${surplus} model requests were made twice.`);
if (asleep !== SLEEPERS - woken || surplus !== 0) process.exitCode = 1;
