/**
 * How late a text reminder is alone, whether 200 that are due in one second each arrive once, also through a kill, and
 * what a run leaves in Temporal. Arguments pick among those.
 */
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { until } from '../harness/wait.ts';
import { cpuSecsOf } from './scale/measure.ts';

const CHATS = 200;
const ALONE = 10;
const FREQUENT_RUNS = 100;
const PATIENCE_MS = 300_000;

const removeProgram = copyProgram();
const [model, telegram] = await Promise.all([startModel(), startTelegram()]);
const users = Array.from({ length: CHATS }, (_, index) => telegram.user(1001 + index));
const service = prepareService({
  ...model.settings,
  TELEGRAM_TOKEN: telegram.token,
  TELEGRAM_API_ROOT: telegram.url,
  TELEGRAM_ALLOWED_USERS: users.map(({ id }) => id).join(),
  REMINDER_MAX_PER_PERSON: 3 * CHATS,
  REMINDER_MIN_INTERVAL_SECS: 1,
});

const sendsOf = (text) =>
  telegram.calls.filter(({ method, args }) => method === 'sendMessage' && args.text.startsWith(`⏰ ${text}`));

/** Returns the time at which they are due. */
async function schedule(text, chats, when) {
  const dueAt = new Set<string>();
  for (const { id: chatId } of chats) {
    const { nextRuns } = await service.client.call('POST /reminders', { body: { kind: 'text', text, when, chatId } });
    dueAt.add(nextRuns[0]);
  }
  if (dueAt.size !== 1) throw new Error('They are not due in the same second.');
  return Date.parse([...dueAt][0]);
}

async function alone(chats) {
  const lateMs = [];
  for (const [index, chat] of chats.slice(0, ALONE).entries()) {
    const dueMs = await schedule(`Alone ${index}`, [chat], { kind: 'once', delaySecs: 4 });
    lateMs.push((await until('it arrives', () => sendsOf(`Alone ${index}`)[0])).at - dueMs);
  }
  lateMs.sort((a, b) => a - b);
  console.log(`Alone, ms after its time: median ${lateMs[ALONE / 2]}, worst ${lateMs.at(-1)} of ${ALONE}.`);
}

async function together(text, chats, { kind = 'once', killAfter = 0 } = {}) {
  const time = new Date(Date.now() + 90_000).toISOString().slice(11, 16);
  const dueMs = await schedule(text, chats, { kind, time, timezone: 'UTC' });
  const countsOf = () => users.map((user) => user.texts().filter((shown) => shown.startsWith(`⏰ ${text}`)).length);

  await sleep(dueMs - Date.now() - 100);
  const before = [service.pid, service.pidOf('temporal')].map((pid) => ({ pid, secs: cpuSecsOf({ pid }) }));

  // Telegram had these when the service died, and the service had not yet recorded that.
  let cutOff = [];
  if (killAfter) {
    await until('some have arrived', () => sendsOf(text).length >= killAfter, PATIENCE_MS);
    await service.kill();
    await sleep(200);
    const owed = await service.sql(
      `select address from outbox join chats on chats.id = chat_id where state = 'pending'`,
    );
    cutOff = users.filter(({ id }, index) => countsOf()[index] > 0 && owed.some(({ address }) => address === `${id}`));
    await service.start();
  }
  await until('all have arrived', () => !countsOf().includes(0), PATIENCE_MS);
  const lastMs = Date.now() - dueMs;
  const [own, temporal] = before.map((was) => (cpuSecsOf(was) - was.secs).toFixed(1));
  await until(
    'nothing is owed',
    async () => (await service.sql(`select from outbox where state = 'pending'`)).length === 0,
  );
  // Longer than the sweeper takes to come round.
  await sleep(35_000);

  const [{ runs }] = await service.sql('select count(*)::int as runs from reminder_runs where outcome = $1', text);
  const once = countsOf().filter((count) => count === 1).length;
  console.log(
    `${text}: ${runs} runs, ${once} of ${CHATS} arrived once, the last after ${(lastMs / 1000).toFixed(1)} s.`,
  );
  if (!killAfter) console.log(`Processor seconds until then: the service ${own}, Temporal ${temporal}.`);
  if (cutOff.length > 0) console.log(`The kill cut off ${cutOff.length} sends, which are repeated.`);
  const isRight = countsOf().every((count, index) => count === (cutOff.includes(users[index]) ? 2 : 1));
  if (!isRight || runs !== CHATS) process.exitCode = 1;
}

function temporalsBytes() {
  using file = new DatabaseSync(join(service.home, 'temporal/temporal.db'), { readOnly: true });
  return file.prepare('select sum(pgsize) as bytes from dbstat').get().bytes;
}

/** A run stores the same whatever its interval, so this one takes the shortest that Telegram's pace allows. */
async function frequent(chats) {
  const before = temporalsBytes();
  await schedule('Tick', chats.slice(0, 1), { kind: 'interval', everyMinutes: 1 / 60 });
  await until('it has run often', () => sendsOf('Tick').length >= FREQUENT_RUNS, PATIENCE_MS);
  const kb = (temporalsBytes() - before) / FREQUENT_RUNS / 1000;
  console.log(`Each of ${FREQUENT_RUNS} runs of one reminder added ${kb.toFixed(1)} KB to Temporal's database.`);
}

const CASES = {
  alone,
  single: (chats) => together('Single', chats),
  daily: (chats) => together('Daily', chats, { kind: 'cron' }),
  kill: (chats) => together('With a kill -9', chats, { killAfter: CHATS / 2 }),
  frequent,
};

try {
  await service.start();
  for (const user of users) user.says('/timezone UTC');
  await until('each chat has its reply', () => users.every(({ messages }) => messages.length > 0), PATIENCE_MS);
  const chats = await service.sql('select id from chats');

  const picked = process.argv.slice(2);
  for (const name of picked.length > 0 ? picked : Object.keys(CASES)) await CASES[name](chats);
  if (model.requests.length > 0) throw new Error('The model was asked.');
} finally {
  await service.dispose();
  await Promise.all([model.close(), telegram.close()]);
  removeProgram();
}
