// Search that nobody has agreed to yet, and the limit on searches.
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { HOLDFAST } from '../../src/access/may.ts';
import { reviewSearchPauses } from '../../src/agent/search-pauses.ts';
import { withheldFrom } from '../../src/commands/offers.ts';
import { askBeforeGoingOn } from '../../src/tasks/control/downtime.ts';
import { startServices } from '../fakes/web/services.ts';
import { useCore } from './core.ts';
import { newChat, newPerson, newUser } from './people.ts';
import { taskOf } from './work.ts';

const core = useCore();
const services = await startServices();
afterAll(() => services.close());

const KELP = { query: 'kelp' };
const sweep = () => reviewSearchPauses(core.tasks, core.settings());
const isPaused = async (task) => (await task.row()).pause !== null;

beforeEach(async () => {
  core.configure(services.keyless);
  services.asked.length = 0;
  await core.sql(`update tasks set state = 'stopped', pause = null where state = 'open'`);
});

async function searching(role = 'member') {
  const [person, chat] = [await newPerson(core, role), newChat(core)];
  const task = await chat.asked(person);
  const call = await task.plans('web_search', KELP);
  return { person, chat, task, call, result: await task.runs(call) };
}

async function subAgentOf(task) {
  await task.calls('spawn_sub_agents', { tasks: [{ task: 'Look it up' }] });
  return taskOf(core, (await core.sql('select id from tasks where parent_id = $1', task.id))[0].id);
}

describe('the first search', () => {
  test("waits for an admin's button, asks once, and then runs", async () => {
    const { person, chat, task, call, result } = await searching('admin');
    expect([result, await task.runs(call), services.asked]).toEqual([undefined, undefined, []]);
    const [question, ...more] = await chat.messages();
    expect(question.text).toMatch(/leave this machine.*Parallel or Tavily. Turn it on for everyone here\?$/);
    expect([question.buttons.map(({ label }) => label), more]).toEqual([['Turn on search', 'Go on without'], []]);

    core.nudges.length = 0;
    expect(await chat.presses(person, 'Turn on search')).toBe('Web search is on.');
    expect(core.nudges).toContainEqual({ kind: 'wake', id: task.id });
    expect(await task.runs(call)).toContain('About kelp');
    expect((await searching()).result).toContain('About kelp');
  });

  test("of a member says what would turn it on, and goes on at an admin's yes in another chat", async () => {
    const [admin, adminsChat] = [await newPerson(core, 'admin'), newChat(core)];
    await core.sql(`update people set role = 'member' where role = 'admin' and not is_owner and id != $1`, admin.id);
    await adminsChat.hears(admin, '/status');
    await core.sql(`insert into bots (name, platform, policy) values ('telegram', 'telegram', '{}')`);
    const { person, chat, task, call } = await searching();
    expect((await chat.said()).at(-1)).toContain('Only an admin can turn it on, with `/websearch on`.');
    expect(await withheldFrom(core.db, person, (await chat.row()).conversationId)).toEqual(['/websearch on']);
    expect(await chat.presses(person, 'Turn on search')).toMatch(/^Only an admin may do that\..*TELEGRAM_OWNER_ID/s);

    await sweep();
    await sweep();
    expect((await adminsChat.said()).filter((text) => text.includes('waits to search'))).toHaveLength(1);
    expect([await task.runs(call), services.asked]).toEqual([undefined, []]);

    await adminsChat.presses(admin, 'Turn on search');
    expect((await chat.said()).at(-1)).toBe('Search is on, and I am going on.');
    expect(await task.runs(call)).toContain('About kelp');
  });

  test.each([
    ['its button', ({ chat, person }) => chat.presses(person, 'Go on without')],
    ['a message', ({ chat, person }) => chat.hears(person, 'yes')],
  ])('is left out for the whole task at %s', async (_, decline) => {
    const scene = await searching('admin');
    await decline(scene);
    expect(await scene.task.runs(scene.call)).toMatch(/^Not searched.*an admin sends \/websearch on/);
    expect(await scene.task.calls('web_search', KELP)).toMatch(/^Not searched/);
    expect(services.asked).toEqual([]);
  });

  test('goes on when the settings decide it, either way', async () => {
    const refused = await searching();
    core.configure({ ...services.keyless, WEB_SEARCH_KEYLESS: false });
    await sweep();
    expect((await refused.chat.said()).at(-1)).toBe('Search stays off, so I go on without it.');
    expect([await refused.task.runs(refused.call), services.asked]).toEqual([
      expect.stringContaining('web_search'),
      [],
    ]);

    core.configure(services.keyless);
    const { task, call } = await searching();
    core.configure({ SEARXNG_URL: services.settings.SEARXNG_URL });
    await sweep();
    expect(await task.runs(call)).toContain('searxng 1');
  });

  test("of a sub-agent holds its tree, and a reminder's run does not wait", async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    const child = await subAgentOf(task);
    const call = await child.plans('web_search', KELP);
    expect([await child.runs(call), await isPaused(task)]).toEqual([undefined, true]);
    await chat.presses(ada, 'Go on without');
    expect(await child.runs(call)).toMatch(/^Not searched/);

    const run = await newChat(core).asked(ada);
    await core.sql(`update tasks set kind = 'scheduled' where id = $1`, run.id);
    expect(await run.calls('web_search', KELP)).toMatch(/^Not searched/);
  });

  test('asks nothing where a rule denies it', async () => {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    const value = { permissions: { rules: [{ action: 'deny', tool: 'web_search' }] } };
    await core.client.call('POST /profiles/:name', { params: { name: 'offline' }, body: { value } });
    const params = { id: (await chat.row()).id, kind: 'binding' };
    await core.client.call('POST /chats/:id/records/:kind', { params, body: { value: { profile: 'offline' } } });
    expect([await task.calls('web_search', KELP), await isPaused(task)]).toEqual([
      expect.stringMatching(/^Not run/),
      false,
    ]);
  });

  test('does not go on unasked after a long downtime', async () => {
    const { task } = await searching();
    await core.tasks.transact(HOLDFAST, (change) => askBeforeGoingOn(change, 'I was away.'));
    core.configure({ ...services.keyless, WEB_SEARCH_KEYLESS: true });
    await sweep();
    expect(await isPaused(task)).toBe(true);
  });
});

describe('the limit on searches', () => {
  test('holds the call that would pass it, and each Continue allows as many again', async () => {
    core.configure({ ...services.keyless, WEB_SEARCH_KEYLESS: true, AGENT_SEARCH_LIMIT: 2 });
    const { person, chat, task } = await searching();
    for (const made of [2, 4]) {
      expect(await task.calls('web_search', KELP)).toContain('About kelp');
      const held = await task.plans('web_search', KELP);
      expect([await task.runs(held), services.asked.length]).toEqual([undefined, made]);
      expect((await chat.said()).at(-1)).toContain('I have reached the limit of 2 searches and page reads');
      await chat.presses(person, 'Continue');
      expect(await task.runs(held)).toContain('About kelp');
    }
  });

  test('has a sub-agent report what it found', async () => {
    core.configure({ ...services.keyless, WEB_SEARCH_KEYLESS: true, AGENT_SEARCH_LIMIT: 1 });
    const child = await subAgentOf((await searching()).task);
    expect(await child.calls('web_search', KELP)).toContain('About kelp');
    expect(await child.calls('web_search', KELP)).toContain('Report what you have found, and what is left');
  });
});
