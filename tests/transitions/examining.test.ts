// What operators are shown of a task, and what they can do after an incident.
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { HOLDFAST } from '../../src/access/may.ts';
import { changeRecord } from '../../src/access/records/index.ts';
import { rightsOf } from '../../src/access/rights.ts';
import { awaitJob } from '../../src/activities/await-job.ts';
import { filesChangedBy } from '../../src/agent/steps/changed-files.ts';
import { askModel } from '../../src/agent/steps/take-step.ts';
import { attendReminder } from '../../src/reminders/attend.ts';
import { askForCompaction, claimCall, commitCompaction, failTask, findCall } from '../../src/tasks/index.ts';
import { fails, says, startModel } from '../fakes/model/index.ts';
import { KEY, useCore } from './core.ts';
import { newPerson, newUser } from './people.ts';
import { taskOf } from './work.ts';

const post = {
  name: 'post',
  description: '',
  effect: 'once',
  input: z.object({ to: z.string() }),
  subject: ({ to }) => to,
  run: async () => 'Posted.',
};
const peek = {
  ...post,
  name: 'peek',
  effect: 'idempotent',
  look: { icon: 'tool', verb: 'Peek', noun: 'look', sends: false },
  run: async () => ({ ok: true, text: 'Seen.', images: [{ mediaType: 'image/png', base64: 'iVBORw0KGgo=' }] }),
};
const core = useCore({ tools: [post, peek] });
const NEVER = new AbortController().signal;

const recordOf = async ({ id }) => (await core.client.call('GET /tasks/:id/history', { params: { id } })).at(-1).deeds;

/** A model on the far side of a real wire, and the activity that asks it. Gives the cause if that gives up. */
async function withModel() {
  const model = await startModel();
  onTestFinished(() => model.close());
  core.configure(model.settings);
  const parts = { ...core, briefers: [], inTurn: (_, work) => work() };
  return { model, asks: ({ id }) => askModel(parts, id, 'run', NEVER).catch(({ message }) => message) };
}

test("a step's request reads as it was then, after a compaction too, and takes the same room at every step", async () => {
  const [ada, chat] = await newUser(core);
  const task = await chat.asked(ada, 'Plan it');
  const request = (step?: number) =>
    core.client.call('GET /tasks/:id/request', { params: { id: task.id }, query: { step } });
  for (const query of ['one', 'two']) await task.calls('find_tools', { query });
  const second = await request(2);

  const swap = { turn: 4, summary: 'So far.', firstKept: 3, tokensBefore: 2, tokensAfter: 1 };
  await core.tasks.withTask(task.id, (locked) => askForCompaction(locked, task.id, 'full'));
  await core.tasks.withTask(task.id, (locked, row) => commitCompaction(locked, row, { swap }));
  await task.answers();

  expect(await request(2)).toEqual(second);
  expect(second).toMatchObject({
    system: 'Be brief.',
    turns: [{ role: 'user' }, { calls: [{ arguments: '{"query":"one"}' }] }],
  });
  expect((await request()).turns).toMatchObject([
    { text: '[Holdfast] So far.' },
    { calls: [{ arguments: '{"query":"two"}' }] },
  ]);
  const stored = await core.sql('select turns from requests where task_id = $1 order by step', task.id);
  expect(stored.map(({ turns }) => turns)).toEqual([
    [1, 1],
    [1, 2],
    [4, 4, 3, 3],
  ]);
  expect(
    await core.sql('select from prompts where conversation_id = $1', (await task.row()).conversationId),
  ).toHaveLength(1);
  await expect(ada.client.call('GET /tasks/:id/request', { params: { id: task.id } })).rejects.toThrow('Only an admin');
});

test('the closing record has what really happened, whatever the model says', async () => {
  const [ada, chat] = await newUser(core);
  const task = await chat.asked(ada);
  await task.calls('write_file', { path: 'a.txt', content: '' });
  await task.calls('execute_command', { command: 'make test' });
  await task.calls('post', { to: 'the shop' });
  const cutOff = await task.plans('post', { to: 'the bank' });
  await core.tasks.withTask(task.id, async (locked) =>
    claimCall(locked, await findCall(locked, cutOff), await findCall(locked, cutOff)),
  );
  await task.runs(cutOff);
  await task.answers('All tests pass, and the bank is paid.');

  const one = (item: string) => ({ total: 1, items: [item] });
  expect((await ada.client.call('GET /tasks/:id/history', { params: { id: task.id } })).at(-1).deeds).toEqual({
    files: one('a.txt'),
    failed: one('make test'),
    sent: one('post the shop'),
    unknown: one('post the bank'),
  });
});

test('failures are grouped by cause, and a group is retried in turns', async () => {
  const failed = [];
  for (let count = 0; count < 3; count++) {
    const [person, chat] = await newUser(core);
    failed.push(await chat.asked(person));
    await failed.at(-1).fails();
  }
  await core.sql(`update tasks set trouble = '{"cause": "Another."}' where id = $1`, failed[2].id);
  const groups = await core.client.call('GET /failures');
  expect(groups).toMatchObject([
    { cause: 'It broke.', tasks: 2 },
    { cause: 'Another.', tasks: 1 },
  ]);
  expect(await core.client.call('POST /failures/retry', { body: { since: '2999-01-01T00:00:00Z' } })).toMatchObject({
    retried: 0,
  });

  const [admin, chat] = [await newPerson(core, 'admin'), (await newUser(core))[1]];
  await chat.hears(admin, '/retry_failed');
  expect(await chat.presses(admin, 'Retry group 1')).toBe('Retrying 2 tasks, one every 2 s.');
  const [first, second, other] = await Promise.all(failed.map(({ row }) => row()));
  expect([first.state, second.marks.notBeforeMs - first.marks.notBeforeMs, other.state]).toEqual([
    'open',
    2000,
    'failed',
  ]);

  await core.sql(`update tasks set marks = json_build_object('notBeforeMs', 4e12) where id = $1`, second.id);
  expect([await failed[0].begins(), await failed[1].begins()]).toMatchObject([
    { kind: 'request' },
    { waitsFor: 'its turn', untilMs: 4e12 },
  ]);
});

test("the codec gives content to admins alone, masked, and to no other site than the cluster's UI", async () => {
  const [ada, chat] = await newUser(core);
  const callId = await (await chat.asked(ada)).plans('execute_command', { command: `echo ${KEY}` });
  const body = JSON.stringify({
    payloads: [{ metadata: {}, data: btoa(JSON.stringify({ callId })) }, { data: btoa('"Step 1"') }],
  });
  const decode = (headers = {}, token = core.api.token) =>
    fetch(`${core.api.url}/temporal/codec/decode`, {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json', authorization: `Bearer ${token}`, ...headers },
    });

  const { payloads } = await (await decode()).json();
  expect(payloads.map(({ data }) => JSON.parse(atob(data)))).toEqual([
    { callId, content: { tool: 'execute_command', arguments: { command: 'echo [secret]' } } },
    'Step 1',
  ]);
  const { token } = await ada.client.call('POST /account/tokens', { body: { name: 'Mine' } });
  core.configure({ TEMPORAL_UI_URL: 'https://temporal.example.com/ui' });
  const others = [
    decode({}, 'none'),
    decode({}, token),
    decode({ origin: 'https://example.com' }),
    decode({ origin: 'https://temporal.example.com' }),
  ];
  expect((await Promise.all(others)).map(({ status }) => status)).toEqual([401, 403, 403, 200]);
});

test('the request that a task failed at is on record, with the pictures of results', async () => {
  const { model, asks } = await withModel();
  const [ada, chat] = await newUser(core);
  const task = await chat.asked(ada);
  await task.calls('peek', { to: 'the door' });
  model.script = () => says('');
  await asks(task);
  expect(await asks(task)).toBe('The model keeps replying with nothing.');

  const request = (step?: number) =>
    core.client.call('GET /tasks/:id/request', { params: { id: task.id }, query: { step } });
  const { step, system, turns } = await request();
  expect([step, system]).toEqual([3, model.requests.at(-1).system]);
  expect(turns[1].calls[0].result.images).toEqual([{ mediaType: 'image/png' }]);
  await expect(request(9)).rejects.toThrow('Its last step is 3.');
});

describe('the closing record', () => {
  test('counts repeats, goes by the last run of a command, and does not take a look for a send', async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    for (const command of ['test -e ok', 'touch ok', 'test -e ok']) await task.calls('execute_command', { command });
    for (const tool of ['post', 'post', 'peek']) await task.calls(tool, { to: 'the shop' });
    await task.answers();
    expect(await recordOf(task)).toMatchObject({ failed: { items: [] }, sent: { items: ['2× post the shop'] } });
  });

  test('has background commands and snippets that failed, and what a failed task wrote', async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    await task.calls('try_new_tech', { language: 'shell', code: 'touch /workspace/half; exit 1' });
    await task.calls('execute_command', { command: 'exit 2', background: true });
    await awaitJob(core, await task.lastCall(), NEVER);
    const files = await filesChangedBy(core, await task.row(), NEVER);
    await task.begins();
    await core.tasks.withTask(task.id, (locked, row) => failTask(locked, row, 'run', 'It broke.', files));
    expect(await recordOf(task)).toMatchObject({
      files: { items: ['half'] },
      failed: { items: ['try_new_tech shell', 'exit 2'] },
    });
  });
});

describe('a retry of many', () => {
  const retriesAll = (since: Date) =>
    core.client.call('POST /failures/retry', { body: { since: since.toISOString() } });

  test('leaves out a request that was made again, or that a later task has seen', async () => {
    const since = new Date();
    const [ada, chat] = await newUser(core);
    const all = [];
    for (const text of ['Pay the bill', 'Try that again', 'Book a table', 'Water the plants', 'Book a table']) {
      all.push(await chat.asked(ada, text));
      await (text === 'Try that again' ? all.at(-1).answers() : all.at(-1).fails());
    }
    await retriesAll(since);
    expect(await Promise.all(all.map(({ state }) => state()))).toEqual(['failed', 'done', 'failed', 'open', 'queued']);
    await expect(core.client.call('POST /failures/retry', { body: { group: 'none' } })).rejects.toThrow('that group');
  });

  test("takes only the latest of a reminder's runs", async () => {
    const since = new Date();
    const [ada, chat] = await newUser(core);
    await chat.hears(ada, '/status');
    const body = { kind: 'task', text: 'Order milk', when: { kind: 'interval', everyHours: 1 } };
    const { id } = await ada.client.call('POST /reminders', { body: { ...body, chatId: (await chat.row()).id } });
    for (let run = 0; run < 2; run++) {
      const [{ nextAt }] = await core.sql('select next_at from reminders where id = $1', id);
      await core.tasks.transact(HOLDFAST, (change) => attendReminder(change, id, +nextAt, core.settings()));
      await taskOf(core, (await chat.tasks()).at(-1).id).fails();
    }
    await retriesAll(since);
    expect((await chat.tasks()).map(({ state }) => state)).toEqual(['failed', 'open']);
  });

  test("has sub-agents wait for their parent's turn", async () => {
    const since = new Date();
    const [ada, chat] = await newUser(core);
    const parent = await chat.asked(ada);
    await parent.calls('spawn_sub_agents', { tasks: [{ task: 'Look' }] });
    const child = taskOf(core, (await core.sql('select id from tasks where parent_id = $1', parent.id))[0].id);
    await parent.fails();
    await child.fails();
    await retriesAll(since);
    const { notBeforeMs } = (await parent.row()).marks;
    expect(await child.row()).toMatchObject({ state: 'open', marks: { notBeforeMs } });
  });

  test('has one group for a limit, however long each task was asked to wait', async () => {
    const since = new Date().toISOString();
    const { model, asks } = await withModel();
    for (const secs of ['7200', '3000']) {
      const [ada, chat] = await newUser(core);
      const task = await chat.asked(ada);
      model.plays(fails(503, { headers: { 'retry-after': secs } }));
      const cause = await asks(task);
      expect(cause).toContain('It asks for a wait of');
      await core.tasks.withTask(task.id, (locked, row) => failTask(locked, row, 'run', cause));
    }
    expect(await core.client.call('GET /failures', { query: { since } })).toMatchObject([{ tasks: 2 }]);
  });
});

describe('a fork', () => {
  async function forkOf({ id }, step: number, message?: string) {
    const body = { step, model: 'openrouter/another', message };
    return taskOf(core, (await core.client.call('POST /tasks/:id/forks', { params: { id }, body })).id);
  }

  test("keeps the limits of its original's chat and bot", async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    await task.answers();
    const policy = { persona: 'A butler.', direct: { block: ['glob'] } };
    await core.sql(`insert into bots (name, platform, policy) values ('telegram', 'telegram', $1)`, policy);
    onTestFinished(() => core.sql('delete from bots'));
    const switches = { kind: 'tools', key: (await chat.row()).id };
    const admin = { ...core.owner, role: 'admin', via: 'web' };
    await core.tasks.transact(admin, (change) => changeRecord(change, admin, switches, () => ({ disabled: ['grep'] })));

    const profileOf = async ({ row }) => (await rightsOf(core.db, await row())).profile;
    expect(await profileOf(await forkOf(task, 1))).toEqual(await profileOf(task));
  });

  test('is told of files that a later task deleted, and of jobs that it cannot reach', async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    await task.calls('write_file', { path: 'a.txt', content: '' });
    await task.calls('execute_command', { command: 'true', background: true });
    const jobId = await task.lastCall();
    await task.answers();
    await awaitJob(core, jobId, NEVER);
    await (await chat.asked(ada)).calls('execute_command', { command: 'rm a.txt' });

    const notice = (await (await forkOf(task, 3)).reads()).at(-1);
    expect(notice).toMatch(/may have changed or deleted files\. Background jobs .* will not report/);
  });

  test('asks before it feeds a job, and before a command that nothing confines', async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    await task.answers();
    const [first, second] = [await forkOf(task, 1), await forkOf(task, 1)];
    expect(await first.calls('job_input', { job_id: task.id, text: 'git push' })).toBeUndefined();
    core.configure({ SANDBOX_NETWORK: false, SANDBOX_BACKEND: 'host' });
    expect(await second.calls('execute_command', { command: 'true' })).toBeUndefined();
  });

  test("leaves nothing in anyone's memory", async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    await task.answers();
    await (await forkOf(task, 1, 'Suppose that I live in Tromsø')).answers('Then wear wool.');
    await core.knowledge.memory.catchUp({ of: 'person', id: core.owner.id }, NEVER);
    expect(await core.sql('select text from passages where scope = $1', core.owner.id)).toEqual([]);
  });
});
