/** How late a text reminder is alone, and whether 200 that are due in one second each arrive once, also through a kill. */
import { setTimeout as sleep } from 'node:timers/promises';
import { startModel } from '../fakes/model/index.ts';
import { startTelegram } from '../fakes/telegram/index.ts';
import copyProgram from '../harness/program.ts';
import { prepareService } from '../harness/service.ts';
import { until } from '../harness/wait.ts';

const CHATS = 200;
const ALONE = 10;
const PATIENCE_MS = 300_000;

const removeProgram = copyProgram();
const [model, telegram] = await Promise.all([startModel(), startTelegram()]);
const users = Array.from({ length: CHATS }, (_, index) => telegram.user(1001 + index));
const service = prepareService({
  ...model.settings,
  TELEGRAM_TOKEN: telegram.token,
  TELEGRAM_API_ROOT: telegram.url,
  TELEGRAM_ALLOWED_USERS: users.map(({ id }) => id).join(),
  REMINDER_MAX_PER_PERSON: CHATS,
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

async function together(text, chats, { killAfter = 0 } = {}) {
  const time = new Date(Date.now() + 90_000).toISOString().slice(11, 16);
  const dueMs = await schedule(text, chats, { kind: 'once', time, timezone: 'UTC' });
  const countsOf = () => users.map((user) => user.texts().filter((shown) => shown.startsWith(`⏰ ${text}`)).length);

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
  if (cutOff.length > 0) console.log(`The kill cut off ${cutOff.length} sends, which are repeated.`);
  const isRight = countsOf().every((count, index) => count === (cutOff.includes(users[index]) ? 2 : 1));
  if (!isRight || runs !== CHATS) process.exitCode = 1;
}

try {
  await service.start();
  for (const user of users) user.says('/timezone UTC');
  await until('each chat has its reply', () => users.every(({ messages }) => messages.length > 0), PATIENCE_MS);
  const chats = await service.sql('select id from chats');

  await alone(chats);
  await together('In one second', chats);
  await together('With a kill -9', chats, { killAfter: CHATS / 2 });
  if (model.requests.length > 0) throw new Error('The model was asked.');
} finally {
  await service.dispose();
  await Promise.all([model.close(), telegram.close()]);
  removeProgram();
}
