// Faults that kill nothing. Each strikes at random in the chaos run too.

import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { flood } from '../fakes/telegram/index.ts';
import { Refusal } from '../fakes/telegram/refusal.ts';
import { awaitFile, calls, callsAll, fails, held, says, until, useStack } from '../harness/stack.ts';

const notes = mkdtempSync(join(tmpdir(), 'holdfast-notes-'));
afterAll(() => rmSync(notes, { recursive: true }));

const stack = useStack({
  settings: { SANDBOX_DISK_MB: 20 },
  furnish(home) {
    const write = (path: string, value: object) => writeFileSync(join(home, 'extensions', path), JSON.stringify(value));
    cpSync(join(import.meta.dirname, '../chaos/slow-extension.mjs'), join(home, 'extensions/slow/main.mjs'));
    write('slow/holdfast.extension.json', { id: 'slow', main: 'main.mjs' });
    write('slow.json', { notes });
  },
});
const command = (command: string) => ['execute_command', { command }] as [string, unknown];

/** Has Postgres refuse the first few such writes with this SQLSTATE. A sequence counts them, as no rollback undoes that. */
async function refuse(times: number, state: string, writes: string, when = 'true') {
  await stack.service.sql(`
    create sequence refusals;
    create function refuse() returns trigger language plpgsql as $$ begin
      if nextval('holdfast.refusals') <= ${times} then raise 'Refused.' using errcode = '${state}'; end if;
      return new;
    end $$;
    create trigger refuse before ${writes} for each row when (${when}) execute function refuse()`);
  onTestFinished(() => stack.service.sql('drop function refuse cascade; drop sequence refusals'));
}

test('the result of a tool that runs once is kept while Postgres is away', async () => {
  const { model, user } = stack;
  await refuse(3, '57P03', 'update on calls', 'new.result is not null');
  model.plays(calls('use_tool', { name: 'slow_tool', args: { name: 'once' } }), says('Done.'));

  expect(await user.asks('Go')).toEqual(['Done.']);
  expect(stack.sent('tool')).toEqual([expect.stringContaining('Finished once')]);
  expect(readFileSync(join(notes, 'runs'), 'utf8')).toBe('once\n');
});

test.each([
  ['an answer', says('Written.'), /^Written\.$/],
  ['a failure', fails(401), /refused the key/],
])('%s is told after one request, though the workspace cannot be looked at', async (_, reply, told) => {
  const { model, service, user } = stack;
  const last = held(reply);
  model.plays(calls(...command('echo one > a')), last);
  user.says('Write');
  await last.reached;
  const tmp = join(service.home, 'sandboxes', await user.chatId(), 'tmp');
  rmSync(tmp, { recursive: true });
  writeFileSync(tmp, '');
  last.release();

  expect(await user.settled()).toEqual([expect.stringMatching(told)]);
  expect(model.requests).toHaveLength(2);
});

test('a summary is paid for once, though Postgres goes away as it arrives', async () => {
  const { model, service, user } = stack;
  model.plays(says('One. '.repeat(200)), says('Two.'));
  await user.asks('First');
  await user.asks('Second');
  const summary = held(says('They counted to two. '.repeat(5)));
  model.plays(summary);
  user.says('/compact yes');
  await summary.reached;

  // Ends each connection that comes to the inputs, up to the one that reads the task's request.
  const cutting = service.sql(`do $$ declare waiter record; begin
    lock table inputs;
    loop
      perform pg_sleep(0.01), pg_stat_clear_snapshot();
      for waiter in select pid, query from pg_stat_activity where pg_backend_pid() = any (pg_blocking_pids(pid)) loop
        perform pg_terminate_backend(waiter.pid, 5000);
        if waiter.query like '%"turn" is not null%"kind" !=%' then return; end if;
      end loop;
    end loop;
  end $$`);
  await until('the table is locked', async () => {
    const sql = `select from pg_locks where relation = 'inputs'::regclass and mode = 'AccessExclusiveLock' and granted`;
    return (await service.sql(sql)).length > 0;
  });
  summary.release();
  await cutting;

  expect((await user.settled()).at(-1)).toMatch(/^Compacted/);
  expect(model.requests).toHaveLength(3);
});

test("a provider's refusals do not count towards giving up on errors of our own", async () => {
  const { model, user } = stack;
  await refuse(1, 'P0001', 'insert on usage');
  model.plays(...Array(5).fill(fails(429, { headers: { 'retry-after': '0' } })), says('Lost.'), says('Hello.'));

  expect(await user.asks('Hi')).toEqual(['Hello.']);
});

test('an error of our own that lasts fails the task at the sixth try', async () => {
  const { model, user } = stack;
  await refuse(99, 'P0001', 'insert on usage');
  model.script = () => says('Lost.');

  expect(await user.asks('Hi')).toEqual([expect.stringContaining('an error of its own')]);
  expect(model.requests).toHaveLength(6);
});

test('an update that cannot be stored is kept for the admin, and those after it are heard', async () => {
  const { model, service, telegram, user } = stack;
  model.script = () => says('Heard.');
  // The word to its sender outlasts a flood wait, though they have no chat yet.
  telegram.intercept = (method) => {
    if (method !== 'sendMessage') return;
    telegram.intercept = undefined;
    throw flood(1);
  };
  user.sends({ kind: 'photo', bytes: 'x', caption: 'My words', fields: { media_group_id: 'al\0bum' } });

  expect(await user.asks('Hi')).toEqual([expect.stringContaining('could not take in your last message'), 'Heard.']);
  const [{ text, file }] = (
    await service.sql(`select body from events where body->>'text' like '%not be stored%'`)
  ).map(({ body }) => body);
  expect(text).toContain(`An update from User ${user.id} on telegram`);
  const [{ bytes }] = await service.sql('select bytes from file_chunks where file_id = $1', file.id);
  expect(JSON.parse(bytes)).toMatchObject({ kind: 'message', text: 'My words' });
});

test('what commands print counts against the disk cap, and gives way to files', async () => {
  const { model, service, user } = stack;
  model.plays(callsAll(...Array(4).fill(command('yes'))), callsAll(command('head -c 9M /dev/zero >f')), says('Loud.'));

  await user.asks('Go');

  expect(stack.sent('tool')).toEqual([
    ...Array(4).fill(expect.stringMatching(/^y\ny\n.*cap of 20 MB/s)),
    '(no output)\n[Exit code 0.]',
  ]);
  const folders = ['jobs', 'workspaces'].map(async (name) => join(service.home, name, await user.chatId()));
  const kb = execFileSync('du', ['-skc', ...(await Promise.all(folders))], { encoding: 'utf8' }).match(
    /(\d+)\stotal/,
  )[1];
  expect(Number(kb)).toBeLessThan(20 * 1024);
});

test('of many commands, in one task or in several, 16 run and the rest wait their turn', async () => {
  const { model, user } = stack;
  const many = (count: number) =>
    callsAll(...Array.from({ length: count }, (_, at) => command(`echo ${at} >>began; ${awaitFile('go')}`)));
  const began = async () => (await user.file('began'))?.trim().split('\n').length;
  model.script = (request) => {
    const [isChild, results] = [stack.sent('user', request)[0].includes('Help'), stack.sent('tool', request).length];
    if (isChild) return results === 0 ? many(2) : says('Helped.');
    if (results === 0) return calls('spawn_sub_agents', { tasks: [{ task: 'Help' }] });
    return results === 1 ? many(17) : says('All ran.');
  };
  user.says('Go');
  await until(
    '16 run, and others have been put off',
    async () => (await began()) >= 16 && (await user.tasks()).some(({ asleep }) => asleep),
  );
  expect(await began()).toBe(16);

  await user.touch('go');
  expect((await user.settled()).at(-1)).toBe('All ran.');
  expect(await began()).toBe(19);
});

test('a long answer comes as its opening and a file, even a table of 5,000 columns and 10,000 rows', async () => {
  const { model, user } = stack;
  const answer = `Here it is.\n\n${'|a'.repeat(5000)}|\n${'|-'.repeat(5000)}|\n${'|1\n'.repeat(10_000)}`.trim();
  model.plays(says(answer));

  const said = await user.asks('A table');

  expect(said.filter(Boolean)).toEqual([
    expect.stringMatching(/^Here it is/),
    '📎 This is long, so all of it is in message.md.',
  ]);
  expect(user.messages.flatMap(({ file }) => (file ? [[file.name, `${file.bytes}`]] : []))).toEqual([
    ['message.md', answer],
  ]);
});

test('/stop drops a flood of messages that wait to be sent', async () => {
  const { model, service, telegram, user } = stack;
  telegram.intercept = (_, { text }) => {
    if (text?.startsWith('Note')) throw flood(1);
  };
  const note = (at: number) => ['send_message', { text: `Note ${at}` }] as [string, unknown];
  model.plays(callsAll(...[1, 2, 3, 4, 5].map(note)), says('Over.'));
  user.says('Talk');
  await expect.poll(user.states).toEqual(['done']);

  expect(await user.asks('/stop')).toEqual(['6 messages that were waiting will not be sent. They are in the web app.']);
  expect(await service.sql(`select from outbox where cause = 'It was stopped.'`)).toHaveLength(6);
});

/** As if the chat's next message had been tried for a quarter of an hour. */
function skipTries(chatId: string) {
  const skip = `update outbox set attempts = 20 where chat_id = $1 and state = 'pending' and attempts > 0 returning id`;
  return until('a send has failed', async () => (await stack.service.sql(skip, chatId)).length);
}
const toldOf = async (address: number) =>
  (
    await stack.service.sql(
      `select body->>'text' as text from events where body->>'text' like $1`,
      `%to ${address} on%`,
    )
  ).map(({ text }) => text);

test('a message that the messenger alone fails on is set aside, and those behind it go on', async () => {
  const { model, telegram, user } = stack;
  telegram.intercept = (_, { text }) => {
    if (text === 'Cursed.') throw new Refusal(500, 'Internal Server Error');
  };
  model.plays(says('Cursed.'), says('Fine.'));
  user.says('One');
  await expect.poll(user.states).toEqual(['done']);
  user.says('Two');
  await skipTries(await user.chatId());

  expect(await user.settled()).toEqual([expect.stringContaining('could not be sent'), 'Fine.']);
  expect(await toldOf(user.id)).toEqual([expect.stringContaining('was not delivered')]);
});

test('a message is not set aside for having been tried in the last moment of an outage', async () => {
  const { model, telegram, user } = stack;
  let isAway = true;
  telegram.intercept = (_, { text }) => {
    if (text?.includes('could not be sent')) isAway = false;
    if (text === 'Good.' && isAway) throw new Refusal(502, 'Bad Gateway');
  };
  model.plays(says('Good.'));
  user.says('One');
  await expect.poll(user.states).toEqual(['done']);
  await skipTries(await user.chatId());

  expect((await user.settled()).at(-1)).toBe('Good.');
  expect(await toldOf(user.id)).toEqual([]);
});

test("a messenger's flood limit casts no doubt on a message", async () => {
  const { model, service, telegram, user } = stack;
  telegram.intercept = (_, { text }) => {
    if (text === 'Good.') throw flood(1);
  };
  model.plays(says('Good.'));
  user.says('One');
  await expect.poll(user.states).toEqual(['done']);
  const waiting = 'select attempts from outbox where chat_id = $1 and cause is not null';
  const row = await until('it must wait', async () => (await service.sql(waiting, await user.chatId()))[0]);
  telegram.intercept = undefined;

  expect(await user.settled()).toEqual(['Good.']);
  expect(row).toEqual({ attempts: 0 });
});

test("a removed bot's outbox is set aside, and the admin is told", async () => {
  const { model, service, user } = stack;
  const reply = held(says('Too late.'));
  model.plays(reply);
  user.says('Hi');
  await reply.reached;
  await service.sql(`update chats set channel = 'gone' where id = $1`, await user.chatId());
  await service.sql(
    `insert into outbox (chat_id, conversation_id, message) select id, conversation_id, '{"text":"Waiting."}' from chats where channel = 'gone'`,
  );
  reply.release();
  await skipTries(await user.chatId());

  await expect.poll(() => toldOf(user.id)).toEqual([expect.stringContaining('gone is not set up')]);
  await expect.poll(() => service.sql(`select from outbox where state = 'pending'`)).toEqual([]);
});
