/** What can grow. `prepare` is not measured, and `work` is. */
import { setTimeout as sleep } from 'node:timers/promises';
import { calls, callsAll, raw, says } from '../../fakes/model/index.ts';
import { until } from '../../harness/wait.ts';
import { copyChat, lengthen } from './copies.ts';

const ROUNDS = 10;
const PATIENCE_MS = 120_000;
const OWED = `select from tasks where state = 'open' union all select from outbox where state = 'pending'
  union all select from status_messages`;

const command = (text: string) => calls('execute_command', { command: text });

/** A task with one command, by Telegram. */
async function chatOnce({ model, user }) {
  const answer = `Answer ${crypto.randomUUID()}. ${'Here is what I found. '.repeat(20)}`.trim();
  model.requests.length = 0;
  model.plays(command('seq 100'), says(answer));
  user.says('Count to 100');
  await until('it is answered', () => user.texts().includes(answer), PATIENCE_MS);
}

async function firstChat(world) {
  await chatOnce(world);
  await until('nothing is owed', async () => (await world.service.sql(OWED)).length === 0);
  return (await world.service.sql('select id from chats where address is not null'))[0].id;
}

/** Ten more tasks, and after each what the web app asks for. */
async function carryOn(world) {
  const { client } = world;
  for (let round = 0; round < ROUNDS; round++) {
    await chatOnce(world);
    const [params] = (await client.call('GET /conversations')).items;
    await client.call('GET /conversations/:id', { params });
    await client.call('GET /conversations/:id/history', { params });
    await client.call('GET /tasks');
  }
  await client.call('GET /conversations', { query: { search: 'not said anywhere' } });
  await client.call('GET /usage');
}

const history = {
  usual: 200,
  describe: (size) => `10 tasks in a conversation of ${size}, which the model is sent whole`,
  prepare: async (world, size) => lengthen(world.service, await firstChat(world), size - 1),
  work: carryOn,
};

const chats = {
  usual: 1000,
  describe: (size) => `10 tasks, lists, a search and 10 deletions among ${size} chats`,
  prepare: async (world, size) => copyChat(world.service, await firstChat(world), size - 1),
  async work(world) {
    const { client } = world;
    await carryOn(world);
    for (let round = 0; round < ROUNDS; round++) {
      await client.call('DELETE /conversations/:id', { params: await client.call('POST /conversations') });
    }
  },
};

const reminders = {
  usual: 20,
  describe: (size) => `${size} reminders made, listed and run`,
  async work({ client, service }, size) {
    for (let number = 0; number < size; number++) {
      const when = { kind: 'cron', cron: `${number % 60} 9 29 2 *`, timezone: 'Europe/Berlin' };
      await client.call('POST /reminders', { body: { kind: 'text', text: `Number ${number}`, when } });
    }
    let before: string | undefined;
    do {
      const page = await client.call('GET /reminders', { query: { before } });
      for (const params of page.items) {
        await client.call('POST /reminders/:id/actions', { params, body: { action: 'run' } });
      }
      before = page.next;
    } while (before);
    // Each look is a new connection, whose cost would be measured too.
    const sent = () => sleep(250).then(() => service.sql(`select from reminder_runs where state = 'sent'`));
    await until('all have run', async () => (await sent()).length === size, PATIENCE_MS);
  },
};

const output = {
  usual: 5,
  describe: (mb) => `a command that prints ${mb} MB, and an answer streamed in ${mb * 1000} pieces`,
  work({ task, id }, mb) {
    const pieces = Array.from({ length: mb * 1000 }, (_, number) => (number % 20 ? `word${number} ` : '\n\n**a** '));
    return task(id, [command(`yes 'a line of a log' | head -c ${mb}000000`), raw({ pieces })]);
  },
};

const files = {
  usual: 2000,
  describe: (size) => `searches among ${size} files, and one of ${size / 200} MB sent in, read and fetched`,
  prepare: ({ task, id }, size) => task(id, [command(`mkdir many; seq ${size * 50} | split -l 50 -a 4 - many/`)]),
  async work({ client, service, task, id }, size) {
    const bytes = Buffer.alloc(size * 5000, 'a line of a log\n');
    const { url, token } = service.api;
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/octet-stream' };
    const upload = `${url}/api/v1/conversations/${id}/uploads?name=big.log`;
    const file = await (await fetch(upload, { method: 'POST', headers, body: bytes })).json();

    const searches = ({ raw }) =>
      callsAll(
        ['list_files', { path: 'many' }],
        ['glob', { pattern: '*z' }],
        ['grep', { pattern: '^777$' }],
        ['read_file', { path: /uploads\/\d+\/big\.log/.exec(raw)[0], offset: Math.floor(bytes.length / 16) }],
      );
    await task(id, [searches], { fileIds: [file.id] });
    const { chatId } = await client.call('GET /conversations/:id', { params: { id } });
    await client.call('GET /chats/:id/folder', { params: { id: chatId }, query: { path: 'many' } });
    const fetched = await (await fetch(`${url}/api/v1/files/${file.id}`, { headers })).bytes();
    if (!bytes.equals(fetched)) throw new Error('The file came back changed.');
  },
};

export const DIMENSIONS = { history, chats, reminders, output, files };
