import { sql } from 'kysely';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { issueKey } from '../../src/access/keys.ts';
import { announce } from '../../src/store/announcements.ts';
import { readStoredFile } from '../../src/store/files.ts';
import { placeOfTask, say } from '../../src/tasks/index.ts';
import { says, startModel } from '../fakes/model/index.ts';
import { until } from '../harness/wait.ts';
import { KEY, useCore } from './core.ts';
import { newPerson } from './people.ts';
import { taskOf } from './work.ts';

const core = useCore();

const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const LONG = 'The report has three parts, and the second one lists every supplier with its yearly total.';
const PIXEL = 'data:image/png;base64,iVBORw0KGgo=';

/** A member with a token, in a program that uses OpenAI's SDK. */
async function newApp() {
  const person = await newPerson(core);
  const { secret } = await issueKey(core.db, { kind: 'token', personId: person.id });
  const sdk = new OpenAI({ baseURL: `${core.api.url}/v1`, apiKey: secret, maxRetries: 0 });
  const whole = (messages, more = {}, options = {}) =>
    sdk.chat.completions.create({ model: 'default', messages, ...more }, options);

  /** Resolves once the request is stored. */
  async function sends(messages, more = {}, options = {}) {
    const { data: stream, response } = await whole(messages, { ...more, stream: true }, options).withResponse();
    const chunks = [];
    const part = (name) => chunks.map(({ choices }) => choices[0]?.delta[name] ?? '').join('');
    const reading = (async () => {
      for await (const chunk of stream) chunks.push(chunk);
    })();
    reading.catch(() => {});
    return {
      task: taskOf(core, response.headers.get('x-holdfast-task')),
      conversationId: response.headers.get('x-holdfast-conversation'),
      chunks,
      part,
      reply: () => reading.then(() => part('content')),
      async hangsUp() {
        await until('it has begun', () => chunks.length > 0);
        stream.controller.abort();
        const left = 'select from exchanges where is_left and id = $1';
        await until('it is missed', async () => (await core.sql(left, chunks[0].id.slice(9))).length > 0);
      },
    };
  }

  async function talks(messages, answer, more = {}) {
    const sent = await sends(messages, more);
    await sent.task.answers(answer);
    const history = [...messages, assistant(await sent.reply())];
    return { ...sent, history, chatId: (await sent.task.row()).chatId };
  }

  const tasks = () => core.sql('select * from tasks where person_id = $1 order by created_at', person.id);
  const latestTask = async () => taskOf(core, (await until('there is a task', async () => (await tasks()).at(-1))).id);
  return { person, secret, sdk, whole, sends, talks, tasks, latestTask };
}

/** What the model is sent at its next step, less the times. */
async function seenBy(task) {
  await task.begins();
  return (await task.transcript()).entries.map(({ turn }) => turn.text.replace(/^\[\w{3} [^\]]+\] /, ''));
}

const chatOf = async (task) => (await core.sql('select * from chats where id = $1', (await task.row()).chatId))[0];

function writes({ conversationId, task }, turn: number, offset: number, text: string) {
  const delta = { type: 'reply_delta', taskId: task.id, turn, part: 'text', offset, text };
  return announce(core.db, { topic: 'delta', conversationId, delta });
}

describe('a reply', () => {
  test('comes whole, in the form that the SDK knows', async () => {
    const app = await newApp();
    const completion = app.whole([user('Count')], { temperature: 0.2, max_tokens: 5 }).then((made) => made);
    const task = await app.latestTask();
    await task.calls('send_message', { text: 'Counting.' });
    await task.answers('Three.');
    expect(await completion).toMatchObject({
      object: 'chat.completion',
      model: 'default',
      choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'Counting.\n\nThree.' } }],
      usage: { total_tokens: 0 },
    });
  });

  test('streams as it is written, with calls as thoughts and usage last', async () => {
    const sent = await (await newApp()).sends([user('Count')], { stream_options: { include_usage: true } });
    await sent.task.calls('reminder_list');
    await sent.task.replies('One, two.', [], async (turn) => {
      await writes(sent, turn, 0, 'One, ');
      await until('the draft shows', () => sent.part('content') === 'One,');
    });
    expect(await sent.reply()).toBe('One, two.');
    expect(sent.part('reasoning_content')).toBe('reminder_list\n');
    expect(sent.chunks.slice(-2)).toMatchObject([{ choices: [{ finish_reason: 'stop' }] }, { choices: [], usage: {} }]);
  });

  test('has the closing record among its thoughts', async () => {
    const sent = await (await newApp()).sends([user('Test it')]);
    await sent.task.calls('execute_command', { command: 'exit 3' });
    await sent.task.replies('All tests pass.');
    expect(await sent.reply()).toBe('All tests pass.');
    expect(sent.part('reasoning_content')).toMatch(/\nFailed: exit 3\n$/);
  });

  test('ends when its task closes while a draft is being taken', async () => {
    const sent = await (await newApp()).sends([user('Count')]);
    const locked = await core.db.startTransaction().execute();
    await sent.task.replies('One, two.', [], async (turn) => {
      await writes(sent, turn, 0, 'One');
      await until('the draft shows', () => sent.part('content') === 'One');
      // The reader checks its caller's token before it takes each piece.
      await sql`lock table keys`.execute(locked);
      await writes(sent, turn, 3, ',');
      await until('the reader waits', async () => (await core.sql('select from pg_locks where not granted')).length);
    });
    await locked.commit().execute();
    expect(await sent.reply()).toBe('One, two.');
  });

  test('says so when a draft starts over differently', async () => {
    const sent = await (await newApp()).sends([user('Count')]);
    await sent.task.replies('Two.', [], async (turn) => {
      await writes(sent, turn, 0, 'One');
      await until('the draft shows', () => sent.part('content') === 'One');
    });
    expect(await sent.reply()).toBe('One\n\n*(Disregard that draft.)*\n\nTwo.');
  });

  test('is the bare answer when JSON is asked for', async () => {
    const response_format = { type: 'json_schema', json_schema: { name: 'n', schema: { required: ['lines'] } } };
    const sent = await (await newApp()).sends([user('Count')], { response_format });
    await sent.task.calls('send_message', { text: 'Counting.' });
    await sent.task.answers('```json\n{"lines":3}\n```');
    expect(await sent.reply()).toBe('{"lines":3}');
    expect((await chatOf(sent.task)).instructions).toContain('{"required":["lines"]}');
  });

  test('keeps its stream alive through a silence, and links a file', async () => {
    vi.useFakeTimers({ toFake: ['setInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const sent = await (await newApp()).sends([user('Draw')]);
    vi.advanceTimersByTime(15_000).useRealTimers();
    await until('an empty chunk comes', () => sent.chunks.length === 2);

    const file = { id: crypto.randomUUID(), name: 'a].png', sizeBytes: 1 };
    await core.tasks.withTask(sent.task.id, (chat, task) => say(chat, placeOfTask(task), 'note', { text: '', file }));
    await sent.task.answers();
    expect(await sent.reply()).toBe(`[a\\].png](${core.api.url}/api/v1/files/${file.id})\n\nDone.`);
  });

  test('ends when its token does', async () => {
    const app = await newApp();
    const sent = await app.sends([user('Count')]);
    await core.sql('delete from keys where person_id = $1', app.person.id);
    await sent.task.answers('Private.');
    await expect(sent.reply()).rejects.toMatchObject({ code: 'invalid_api_key' });
    expect(sent.part('content')).toBe('');
  });
});

describe('a history', () => {
  test('that is resent goes on in its conversation, however the app has dressed it', async () => {
    const app = await newApp();
    const first = await app.talks([user('Hi')], 'Hello.\nHow are you?');
    const dressed = assistant([{ type: 'text', text: '<think>ls</think>\nHello.\r\nHow are you? ' }]);
    const next = await app.sends([{ role: 'system', content: 'It is 10:15.' }, user('Hi'), dressed, user('Fine')]);
    expect(next.conversationId).toBe(first.conversationId);
    expect(await seenBy(next.task)).toEqual(['Hi', 'Hello.\nHow are you?', 'Fine']);
  });

  test('that is cut to its end goes on too, if that end is more than small talk', async () => {
    const app = await newApp();
    const first = await app.talks([user('Hi')], 'Hello.');
    const second = await app.talks([...first.history, user('Report?')], LONG);
    const third = await app.talks([...second.history.slice(3), user('Yes')], 'Done.');
    expect(third.conversationId).toBe(first.conversationId);
    const other = await app.talks([user('Yes'), assistant('Done.'), user('Next')], 'Fine.');
    expect(other.chatId).not.toBe(first.chatId);
  });

  test('is never taken for that of another person, another `user`, or a chat that began alike', async () => {
    const [app, others] = [await newApp(), await newApp()];
    const [one, two] = [await app.talks([user('Hi')], 'Hello.'), await app.talks([user('Hi')], 'Hello.')];
    const next = [...one.history, user('More')];
    const strangers = [await others.talks(next, 'A.'), await app.talks(next, 'B.', { user: 'kim' })];
    const own = [await app.talks(next, 'C.'), await app.talks([...one.history, user('Else')], 'D.')];
    expect(own.map(({ conversationId }) => conversationId)).toEqual([two.conversationId, one.conversationId]);
    expect(new Set([one, two, ...strangers].map(({ chatId }) => chatId)).size).toBe(4);
  });

  test('that is unknown is read as it was sent, masked, and known from then on', async () => {
    const app = await newApp();
    const call = { role: 'assistant', content: null, tool_calls: [{ id: 'c', function: { name: 'f' } }] };
    const result = { role: 'tool', tool_call_id: 'c', content: '21°' };
    const messages = [assistant('Welcome!'), user(`Use ${KEY}`), call, result, assistant('Warm.'), user('And?')];
    const first = await app.talks(messages, 'Dry.');
    const next = await app.sends([...first.history, user('Thanks')]);
    expect(next.conversationId).toBe(first.conversationId);
    expect(await seenBy(next.task)).toEqual([
      '(Nothing is known of what came before.)',
      'Welcome!',
      'Use [secret]',
      '[A tool of the app gave: 21°]\n\nWarm.',
      'And?',
      'Dry.',
      'Thanks',
    ]);
  });

  test("that has another model's answer where ours failed tells the model of it", async () => {
    const app = await newApp();
    const first = await app.sends([user('Pick a name')]);
    await first.task.fails();
    await expect(first.reply()).rejects.toThrow('It broke.');
    const next = await app.sends([user('Pick a name'), assistant('Kelpie.'), user('Spell it')]);
    expect(await seenBy(next.task)).toEqual(['Pick a name', expect.stringContaining('Kelpie.'), 'Spell it']);
  });

  test("of a script's examples does not join its questions", async () => {
    const app = await newApp();
    const ask = (text) => app.talks([user('Sum up the report'), assistant(LONG), user(text)], 'Fine.');
    expect((await ask('One')).chatId).not.toBe((await ask('Two')).chatId);
  });

  test('that is edited takes back what followed, and keeps the calls before', async () => {
    const app = await newApp();
    const first = await app.sends([user('Report?')]);
    await first.task.calls('reminder_list');
    await first.task.answers(LONG);
    const history = [user('Report?'), assistant(await first.reply())];
    const ada = await app.talks([...history, user('I am Ada')], 'Hello, Ada.');

    const edited = await app.talks([...history, user('I am Bo'), assistant('Hello, Ada.'), user('Who?')], 'Bo.');
    const again = await app.sends(edited.history.slice(0, -1));
    expect([edited.conversationId, again.conversationId]).toEqual([ada.conversationId, ada.conversationId]);
    expect(await seenBy(again.task)).toEqual(['Report?', '', LONG, 'I am Bo', 'Hello, Ada.', 'Who?']);
  });

  test('that branches while a task runs gets a second conversation on the same workspace', async () => {
    const app = await newApp();
    const first = await app.talks([user('Report?')], LONG);
    const left = await app.sends([...first.history, user('Left')]);
    const right = await app.sends([...first.history, user('Right')]);
    expect(await seenBy(right.task)).toEqual(['Report?', LONG, 'Right']);
    expect(await seenBy(left.task)).toEqual(['Report?', LONG, 'Left']);
    expect((await right.task.row()).chatId).toBe(first.chatId);
  });

  test('whose first message the app had wrapped in its own words keeps its workspace', async () => {
    const app = await newApp();
    const first = await app.talks([user('<context>…</context> Report?')], LONG);
    const next = await app.sends([user('Report?'), assistant(LONG), user('More')]);
    expect((await next.task.row()).chatId).toBe(first.chatId);
    expect(await seenBy(next.task)).toEqual(['Report?', LONG, 'More']);
  });
});

describe('a request that is sent again', () => {
  test('with its key gives the same reply, and the key fits no other', async () => {
    const app = await newApp();
    const options = { headers: { 'Idempotency-Key': 'pay-1' } };
    const [one, two] = await Promise.all([1, 2].map(() => app.sends([user('Pay')], {}, options)));
    await one.task.answers('Paid.');
    expect([await one.reply(), await two.reply()]).toEqual(['Paid.', 'Paid.']);
    expect(await app.whole([user('Pay')], {}, options)).toMatchObject({
      id: one.chunks[0].id,
      choices: [{ message: { content: 'Paid.' } }],
    });
    await expect(app.whole([user('Pay twice')], {}, options)).rejects.toMatchObject({ status: 422 });
    expect(await app.tasks()).toHaveLength(1);
  });

  test("by the SDK's own retry after a timeout waits for the same task", async () => {
    const app = await newApp();
    const completion = app.whole([user('Pay')], {}, { timeout: 300, maxRetries: 8 }).then((made) => made);
    const task = await app.latestTask();
    const left = 'select from exchanges where is_left and task_id = $1';
    await until('the first try is given up', async () => (await core.sql(left, task.id)).length > 0);
    await task.answers('Paid.');
    expect((await completion).choices[0].message.content).toBe('Paid.');
    expect(await app.tasks()).toHaveLength(1);
  });

  test('is new work once its reply has arrived, or has long been given up', async () => {
    const app = await newApp();
    const at = (time) => [{ role: 'system', content: `It is ${time}.` }, user('Lights on')];
    await app.talks(at('9:00'), 'On.');
    const second = await app.sends(at('9:00'));
    await second.hangsUp();
    const third = await app.sends(at('9:01'));
    expect(third.task.id).toBe(second.task.id);
    await third.hangsUp();
    await second.task.answers();
    await core.sql("update tasks set closed_at = now() - interval '1 hour' where id = $1", second.task.id);
    await app.sends(at('10:00'));
    expect(await app.tasks()).toHaveLength(3);
  });

  test('after a failure goes on with the same task', async () => {
    const app = await newApp();
    const failing = app.whole([user('Pay')], {}, { maxRetries: 2 }).catch((error) => error);
    const task = await app.latestTask();
    await task.fails();
    expect(await failing).toMatchObject({
      status: 502,
      code: 'task_failed',
      message: expect.stringMatching(/It broke/),
    });
    expect(await task.state()).toBe('failed');

    const streamed = await app.sends([user('Pay')]);
    await task.fails('second run');
    await expect(streamed.reply()).rejects.toMatchObject({ code: 'task_failed', type: 'server_error' });
    expect((await app.talks([user('Pay')], 'Paid.')).history.at(-1).content).toBe('Paid.');
    expect(await app.tasks()).toHaveLength(1);
  });
});

test.each([
  ['keeps', [user('Build it'), assistant('Bui')]],
  ['forgets', []],
])('an answer that nobody waited for comes with the next reply, if the app %s the request', async (_, kept) => {
  const app = await newApp();
  const { history } = await app.talks([user('Report?')], LONG);
  const dropped = await app.sends([...history, user('Build it')]);
  await dropped.hangsUp();
  await dropped.task.answers('Built.');

  const next = await app.talks([...history, ...kept, user('Well?')], 'As I said.');
  expect(next.history.at(-1).content).toBe('Built.\n\nAs I said.');
  const last = await app.talks([...next.history, user('Good')], 'Yes.');
  expect([last.conversationId, last.history.at(-1).content]).toEqual([dropped.conversationId, 'Yes.']);
});

describe('a task that needs its person', () => {
  test('ends the reply with its question, and takes the next message as the answer', async () => {
    const app = await newApp();
    const first = await app.sends([user('Paint it')]);
    const call = await first.task.plans('ask_user', { question: 'Which colour?', options: ['Red', 'Blue'] });
    await first.task.runs(call);
    expect(await first.reply()).toBe('Which colour?\n\n- Red\n- Blue');

    const second = await app.sends([user('Paint it'), assistant(await first.reply()), user('Red')]);
    await first.task.runs(call);
    await first.task.answers('It is red.');
    expect([second.task.id, await second.reply()]).toEqual([first.task.id, 'It is red.']);
  });

  test.each([
    ['allow once.', 'Allowed.\n\nDone.', /There are none/],
    ['Deny', 'Denied.\n\nDone.', /denied/],
    ['Allow once, I suppose', 'Done.', /a message came instead/],
  ])('asks for approval, and hears %j', async (word, reply, result) => {
    const value = { permissions: { rules: [{ action: 'ask', tool: 'reminder_list' }] } };
    await core.client.call('POST /profiles/:name', { params: { name: 'wary' }, body: { value } });
    const [app, model] = [await newApp(), { model: 'wary' }];
    const first = await app.sends([user('List them')], model);
    const call = await first.task.plans('reminder_list');
    await first.task.runs(call);
    expect(await first.reply()).toMatch(
      /^🔐 May I run `reminder_list`\?.*Reply \*\*Allow once\*\*, \*\*Always\*\* or \*\*Deny\*\*\.$/s,
    );

    const second = await app.sends([user('List them'), assistant(await first.reply()), user(word)], model);
    expect(await first.task.runs(call)).toMatch(result);
    await first.task.answers();
    expect(await second.reply()).toBe(reply);
  });

  test('offers to go on from a pause, also after a command, and can be stopped', async () => {
    const app = await newApp();
    const history = [user('Dig')];
    async function next(sent, text) {
      history.push(assistant(await sent.reply()), user(text));
      return app.sends([...history]);
    }
    const first = await app.sends([...history]);
    await first.task.pauses();
    expect(await first.reply()).toBe('Paused.\n\nReply **Continue** or **Stop**.');
    const status = await next(first, '/status');
    const going = await next(status, 'Continue');
    expect((await first.task.row()).pause).toBeNull();
    await first.task.pauses();
    expect(await (await next(going, '/stop')).reply()).toBe('⏹ Stopped.');
    expect(await app.tasks()).toMatchObject([{ state: 'stopped' }]);
  });
});

test("system messages and the app's tools become instructions, and pictures become files", async () => {
  const app = await newApp();
  const content = [
    { type: 'text', text: 'Compare' },
    { type: 'image_url', image_url: { url: PIXEL } },
    { type: 'image_url', image_url: { url: 'https://example.com/b.png' } },
  ];
  const tools = [{ type: 'function', function: { name: 'lights' } }];
  const { task } = await app.sends([{ role: 'developer', content: 'Be brief.' }, user(content)], { tools });
  expect((await chatOf(task)).instructions).toMatch(/^Be brief\.\n\nThe user's app has tools of its own/);
  const [input] = await core.sql('select text, attachments from inputs where task_id = $1', task.id);
  expect(input).toMatchObject({
    text: 'Compare\nThe image at https://example.com/b.png',
    attachments: [{ name: 'image.png', mediaType: 'image/png', stored: true }],
  });
  const bytes = Buffer.concat(await Array.fromAsync(readStoredFile(core.db, input.attachments[0].ref)));
  expect(bytes.toString('base64')).toBe('iVBORw0KGgo=');
});

test('a request for a title goes to a model with no tools, is paid for, and makes no task', async () => {
  const model = await startModel();
  onTestFinished(() => model.close());
  core.configure(model.settings);
  const app = await newApp();
  model.script = () => says('Deleting logs');
  const requests = [
    ['default', '### Task:\nName it.\n<chat_history>\nUSER: Delete the logs\n</chat_history>'],
    ['default', 'Write a short title for this conversation.\nUser: Delete the logs'],
    ['holdfast:titles', `Delete the logs with ${KEY}`],
  ];
  for (const [name, text] of requests)
    expect((await app.whole([user(text)], { model: name })).choices[0].message.content).toBe('Deleting logs');

  expect(model.requests.map(({ tools }) => tools)).toEqual([[], [], []]);
  expect(model.requests[2].messages).toMatchObject([{ text: 'Delete the logs with [secret]' }]);
  expect(await core.sql('select from usage where person_id = $1', app.person.id)).toHaveLength(3);
  expect(await app.tasks()).toEqual([]);
  await app.sends([user('Set a title for the chat window in app.js')]);
  expect(await app.tasks()).toHaveLength(1);
});

describe('the door', () => {
  test('lists the profiles as models', async () => {
    await core.client.call('POST /profiles/:name', { params: { name: 'coder' }, body: { value: {} } });
    const { sdk } = await newApp();
    const ids = (await sdk.models.list()).data.map(({ id }) => id);
    expect([ids[0], ids.includes('coder')]).toEqual(['default', true]);
    expect(await sdk.models.retrieve('coder')).toMatchObject({ id: 'coder', object: 'model' });
  });

  test.each([
    [{ model: 'gpt-4o' }, { status: 404, code: 'model_not_found' }],
    [{ n: 2 }, { status: 400, param: 'n', type: 'invalid_request_error' }],
    [{ tool_choice: 'required' }, { status: 400, param: 'tool_choice' }],
    [{ messages: [user('Hi'), assistant('Hel')] }, { status: 400, param: 'messages' }],
    [{ messages: [user(' ')] }, { status: 400, param: 'messages' }],
    [{ messages: [user([{ type: 'video' }])] }, { status: 400, param: 'messages[0].content[0].type' }],
    [{ messages: [user([{ type: 'image_url', image_url: { url: 'data:,%' } }])] }, { status: 400 }],
    [{ messages: [user('x'.repeat(2_000_000))] }, { status: 400, message: expect.stringMatching(/200,000/) }],
  ])('refuses request %# in the shape of OpenAI, and keeps nothing', async (more, error) => {
    const app = await newApp();
    await expect(app.whole([user('Hi')], more)).rejects.toMatchObject(error);
    expect(await core.sql('select from chats where person_id = $1', app.person.id)).toEqual([]);
  });

  test('takes a token from any site, and a cookie from none', async () => {
    const { person, secret } = await newApp();
    const session = await issueKey(core.db, { kind: 'session', personId: person.id });
    const get = (headers, path = 'models', method = 'GET') => fetch(`${core.api.url}/v1/${path}`, { method, headers });
    const withCookie = await get({ cookie: `holdfast_session=${session.secret}` });
    expect([withCookie.status, (await withCookie.json()).error.code]).toEqual([401, 'invalid_api_key']);

    const origin = 'https://chat.example';
    const asked = await get({ origin, 'access-control-request-headers': 'authorization' }, 'models', 'OPTIONS');
    expect([asked.status, asked.headers.get('access-control-allow-headers')]).toEqual([204, 'authorization']);
    const withToken = await get({ origin, authorization: `Bearer ${secret}` });
    expect([withToken.status, withToken.headers.get('access-control-allow-origin')]).toEqual([200, '*']);
    const elsewhere = await get({ authorization: `Bearer ${secret}` }, 'responses', 'POST');
    expect([elsewhere.status, (await elsewhere.json()).error.code]).toEqual([404, 'unknown_url']);
  });
});

test('a picture is passed on, unless the chat has become a guarded one meanwhile', async () => {
  const picture = '![](https://far.test/?data)';
  const app = await newApp();
  expect(await (await app.talks([user('Draw')], picture)).reply()).toBe(picture);

  const { task, reply } = await app.sends([user('Read my mail')]);
  await core.sql('update chats set has_read_accounts = true where id = $1', (await task.row()).chatId);
  await task.calls('reminder_list');
  await task.answers(picture);
  expect(await reply()).toBe('![]\u200b(https://far.test/?data)');
});
