// No way of choosing, making or outliving a profile widens what a chat may do.
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { rightsOf } from '../../src/access/rights.ts';
import { grep } from '../../src/tools/files/grep.ts';
import { useCore } from './core.ts';
import { newChat, newPerson } from './people.ts';
import { taskOf } from './work.ts';

/** Like a download, which sends its file if it may. */
const relay = {
  name: 'relay',
  description: 'Use grep.',
  effect: 'read',
  input: z.object({}),
  run: async (_, { isAllowed }) => String(isAllowed(grep, { pattern: 'a' })),
};

const core = useCore({ tools: [relay] });
const [LISTED, BLOCKED] = ['There are none.', 'reminder_list is not allowed in this task.'];
const DENIED = expect.stringContaining('A permission rule denies this');
const ruling = (action) => ({ permissions: { rules: [{ action, tool: 'reminder_list' }] } });

const saveProfile = ({ client }, name, value) =>
  client.call('POST /profiles/:name', { params: { name }, body: { value } });
const saveRecord = ({ client }, id, kind, value) =>
  client.call('POST /chats/:id/records/:kind', { params: { id, kind }, body: { value } });

async function defaultIs(value) {
  await saveProfile(core, 'default', value);
  onTestFinished(() => saveProfile(core, 'default', {}));
}

/** A task in a new web chat. */
async function webChat(person, profile?) {
  const { id, chatId } = await person.client.call('POST /conversations', { body: { profile } });
  const params = { id };
  const { taskId } = await person.client.call('POST /conversations/:id/messages', { params, body: { text: 'Go' } });
  const task = taskOf(core, taskId);
  return {
    chatId,
    task,
    lists: () => task.calls('reminder_list'),
    picks: (profile) => person.client.call('PATCH /conversations/:id', { params, body: { profile } }),
  };
}

const expire = (chatId) =>
  core.sql(
    `update records set value = value::jsonb || '{"expires_at": "2020-01-01T00:00:00Z"}' where kind = 'binding' and key = $1`,
    chatId,
  );

test.each([
  ['blocks', { blockedTools: ['reminder_list'] }, { blockedTools: ['web_markdown'] }, BLOCKED],
  ['does not list', { allowedTools: ['grep'] }, { allowedTools: ['reminder_list'] }, BLOCKED],
  ['denies', ruling('deny'), ruling('allow'), DENIED],
  ['asks about', ruling('ask'), { permissions: { mode: 'auto' } }, undefined],
])('what the default profile %s, a member does not gain by picking another', async (_, base, other, result) => {
  await defaultIs(base);
  await saveProfile(core, 'other', other);
  expect(await (await webChat(await newPerson(core), 'other')).lists()).toEqual(result);
});

test("a member's pick switches off no hook and no verifier, and an admin's binding does", async () => {
  await defaultIs({ requireVerification: true });
  await saveProfile(core, 'loose', { requireVerification: false, disabledHooks: ['search_budget'] });
  const { chatId, task } = await webChat(await newPerson(core), 'loose');
  const profile = async () => (await rightsOf(core.db, await task.row())).profile;

  expect(await profile()).toMatchObject({ requireVerification: true, disabledHooks: [] });
  await saveRecord(core, chatId, 'binding', { profile: 'loose' });
  expect(await profile()).toMatchObject({ requireVerification: false, disabledHooks: ['search_budget'] });
});

test("in a chat that an admin bound, the default profile's rules yield only to rules on the same call", async () => {
  await defaultIs(ruling('deny'));
  const { chatId, lists } = await webChat(await newPerson(core));
  await saveProfile(core, 'given', { permissions: { rules: [{ action: 'ask', tool: 'grep' }] } });
  await saveRecord(core, chatId, 'binding', { profile: 'given' });
  expect(await lists()).toEqual(DENIED);
  await saveProfile(core, 'given', ruling('allow'));
  expect(await lists()).toEqual(LISTED);
});

test('a manager gains no tool by a profile or a switch, even one set earlier, and an admin can give it', async () => {
  const manager = await newPerson(core, 'manager');
  await saveProfile(manager, 'mine', { blockedTools: [] });
  const { chatId, lists } = await webChat(manager, 'mine');
  await saveRecord(manager, chatId, 'tools', { enabled: ['*'] });
  await defaultIs({ blockedTools: ['reminder_list'] });
  expect(await lists()).toBe(BLOCKED);

  await saveRecord(core, chatId, 'tools', { enabled: ['reminder_list'] });
  await saveRecord(manager, chatId, 'tools', { enabled: ['reminder_list'], disabled: ['grep'] });
  expect(await lists()).toEqual(LISTED);
});

test('a sub-agent is not given what the default profile blocks', async () => {
  await defaultIs({ blockedTools: ['grep'] });
  await saveProfile(core, 'other', { blockedTools: ['glob'] });
  const { task } = await webChat(await newPerson(core), 'other');
  expect(await task.calls('spawn_sub_agents', { tasks: [{ task: 'Look', tools: ['grep'] }] })).toContain(
    'you cannot give a sub-agent grep',
  );
});

test('a tool does not use another that the profile blocks', async () => {
  const { task } = await webChat(await newPerson(core));
  expect(await task.calls('relay')).toBe('true');
  await defaultIs({ blockedTools: ['grep'] });
  expect(await task.calls('relay')).toBe('false');
});

test("a member changes their own pick freely, until an admin makes it the chat's binding", async () => {
  await saveProfile(core, 'narrow', { blockedTools: ['reminder_list'] });
  const { chatId, lists, picks } = await webChat(await newPerson(core), 'narrow');
  await picks('default');
  expect(await lists()).toEqual(LISTED);

  await picks('narrow');
  await saveRecord(core, chatId, 'binding', { profile: 'narrow' });
  await expect(picks('default')).rejects.toMatchObject({ status: 403 });
  await saveRecord(core, chatId, 'binding', null);
  await picks('narrow');
  expect(await lists()).toBe(BLOCKED);
});

test.each([
  ['tools', { blockedTools: ['reminder_list'] }, BLOCKED],
  ['rules', ruling('deny'), DENIED],
])("an expired binding's limits on %s hold, unless it says that they end", async (_, value, refusal) => {
  await saveProfile(core, 'passing', value);
  const { chatId, lists } = await webChat(await newPerson(core));
  await saveRecord(core, chatId, 'binding', { profile: 'passing' });
  await expire(chatId);
  expect(await lists()).toEqual(refusal);
  await expect(saveProfile(core, 'passing', null)).rejects.toThrow('Bind these chats to another profile first');

  await saveRecord(core, chatId, 'binding', { profile: 'passing', expiry_lifts_limits: true });
  await expire(chatId);
  expect(await lists()).toEqual(LISTED);
});

test('an expiry in the past is refused on the web too, and /listen does not drop the limits of one that came', async () => {
  const [manager, group] = [await newPerson(core, 'manager'), newChat(core, { isGroup: true })];
  const task = await group.asked(manager);
  const { id } = await group.row();
  await saveProfile(core, 'brief', { blockedTools: ['reminder_list'] });
  const past = { profile: 'brief', expires_at: '2020-01-01T00:00:00Z' };
  await expect(saveRecord(manager, id, 'binding', past)).rejects.toThrow('That time has passed.');

  await saveRecord(manager, id, 'binding', { profile: 'brief' });
  await expire(id);
  expect(await group.hears(manager, '/listen always')).toContain('its limits still hold');
  expect(await task.calls('reminder_list')).toBe(BLOCKED);
});
