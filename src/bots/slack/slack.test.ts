import { expect, test } from 'vitest';
import { listening } from '../../../tests/fakes/channels/alone.ts';
import { slackPlatform } from '../../../tests/fakes/channels/slack/index.ts';
import { until } from '../../../tests/harness/wait.ts';
import { isSlacks, slackChannel } from './index.ts';

async function opened(changes = {}) {
  const slack = await slackPlatform();
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_ROOT: apiRoot } = slack.settings;
  const bot = listening(slack, (parts) => slackChannel({ botToken, appToken, apiRoot, ...changes }, parts));
  return { slack, bot, ada: slack.direct('U1') };
}

async function connected() {
  const all = await opened();
  await all.bot.up();
  return all;
}

const refusal = (error: string, more = {}) => Response.json({ ok: false, error, ...more });

test('a message is read as it was typed', async () => {
  const { bot, ada } = await connected();
  const { ts } = ada.posts({
    text: '<@U0BOT>: ask <@U2> in <#C1|ops> if a &lt;b&gt; &amp;amp; <http://main.py|main.py>, <https://a.example?x=1&amp;y|this>',
  });
  expect(await bot.next()).toMatchObject({
    kind: 'message',
    address: 'DU1',
    room: undefined,
    sender: { id: 'U1', name: 'Person U1' },
    messageRef: ts,
    text: 'ask @Person U2 in #ops if a <b> &amp; main.py, [this](https://a.example?x=1&y)',
  });
});

test('a command can be typed four ways, and an exclamation is no command', async () => {
  const { bot, ada } = await connected();
  for (const text of ['!stop now', ' /stop now', '<@U0BOT> /stop now']) ada.posts({ text });
  ada.slash('stop now');
  for (let way = 0; way < 4; way++) {
    expect(await bot.next()).toMatchObject({ kind: 'command', name: 'stop', argument: 'now', address: 'DU1' });
  }
  ada.slash('');
  expect(await bot.next()).toMatchObject({ kind: 'command', name: 'help' });
  ada.posts({ text: '!important is ignored' });
  expect(await bot.next()).toMatchObject({ kind: 'message', text: '!important is ignored' });
});

test('a slash command from where the bot cannot answer is told so', async () => {
  const { slack, bot, ada } = await connected();
  const id = ada.slash('status', 'DOTHERS');
  expect(await until('it is answered', () => slack.wire.answers.get(id))).toEqual({
    text: expect.stringContaining('I cannot write here'),
  });
  expect(bot.stored).toEqual([]);
});

test('a thread is a chat of its own, which knows what it hangs on', async () => {
  const { slack, bot } = await connected();
  const ada = slack.group()('U1');
  const { ts } = ada.sends({ name: 'crash.log', bytes: Buffer.from('boom') });
  expect(await bot.next()).toMatchObject({ isForBot: false, room: { isGroup: true, title: '#general' } });

  ada.inThread(ts).mentions('Why?');
  const { address, room, opening } = await bot.next();
  expect(room).toEqual({ isGroup: true, parentAddress: ada.channel, title: 'A thread in #general' });
  expect(opening).toMatchObject({ author: 'Person U1', attachments: [{ name: 'crash.log' }] });
  expect(await bot.fetch(opening.attachments[0].ref)).toBe('boom');

  await bot.say(address, 'Shall I?', [{ label: 'Yes', data: 'yes' }]);
  await bot.sendFile(address, 'fix.txt', 'fixed');
  expect(ada.messages.map(({ thread_ts }) => thread_ts)).toEqual([ts, ts]);
  ada.presses('Yes');
  expect(await bot.next()).toMatchObject({ kind: 'press', data: 'yes', address });
  expect(await until('it flashes', () => slack.workspace.ephemerals[0])).toMatchObject({
    user: 'U1',
    thread_ts: ts,
    text: 'Pressed yes',
  });
});

test("a reply under the bot's message calls on it", async () => {
  const { slack, bot } = await connected();
  const ada = slack.group()('U1');
  const { ref } = await bot.say(ada.channel, 'It is 4.');
  ada.inThread(ref).says('Sure?');
  expect(await bot.next()).toMatchObject({ isForBot: true, opening: { author: 'you', text: 'It is 4.' } });
});

test("edits and shares come in, and what is none of the bot's business is only acknowledged", async () => {
  const { slack, bot, ada } = await connected();
  const { message } = ada.says('Fry it');
  await bot.next();
  const change = (fields) => {
    const changed = { message: { ...message, thread_ts: message.ts, ...fields }, previous_message: message };
    slack.pushEvent({ type: 'message', subtype: 'message_changed', channel: 'DU1', ts: '9.9', ...changed });
  };
  change({ reply_count: 1 });
  ada.posts({ text: 'Beep', bot_id: 'B7' });
  ada.posts({ text: 'joined', subtype: 'channel_join' });
  slack.pushEvent({ type: 'reaction_added' });
  change({ text: 'Try it' });
  ada.posts({ attachments: [{ is_share: true, author_name: 'Bo', text: '/stop' }] });

  expect(await bot.next()).toMatchObject({ kind: 'edit', address: 'DU1', messageRef: message.ts, text: 'Try it' });
  expect(await bot.next()).toMatchObject({
    kind: 'message',
    quote: { author: 'Bo', text: '/stop', isForwarded: true },
  });
  await until('all are acknowledged', () => slack.wire.unacknowledged().length === 0);
});

test('an event is acknowledged only once it is stored, though no name can be found', async () => {
  const { slack, bot, ada } = await connected();
  slack.intercept = (method) => (method === 'users.info' ? refusal('missing_scope') : undefined);
  bot.postgres.isAway = true;
  ada.says('One');
  ada.says('Two');
  expect(await bot.trouble()).toContain('waiting to be stored');
  expect(slack.wire.unacknowledged()).toHaveLength(2);

  bot.postgres.isAway = false;
  await until('both are acknowledged', () => slack.wire.unacknowledged().length === 0);
  expect(bot.stored.map(({ sender, text }) => `${sender.name}: ${text}`)).toEqual(['U1: One', 'U1: Two']);
});

test('it connects anew when Slack asks, though the first try fails', async () => {
  const { slack, bot, ada } = await connected();
  slack.intercept = (method) => {
    if (method !== 'apps.connections.open') return undefined;
    slack.intercept = undefined;
    return new Response('', { status: 502 });
  };
  slack.wire.sendRaw(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  await bot.trouble();
  ada.says('Meanwhile');
  expect(await bot.next()).toMatchObject({ text: 'Meanwhile' });
});

test('what Slack gave up on offering is read from the history, ahead of anything newer', async () => {
  const { slack, bot, ada } = await connected();
  const { ts } = ada.says('Root');
  ada.inThread(ts).says('Seen');
  await until('both are acknowledged', () => bot.stored.length === 2 && slack.wire.unacknowledged().length === 0);
  bot.stored.length = 0;

  slack.drop();
  const unoffered = (text: string, thread_ts?: string) =>
    slack.workspace.messages.push({ channel: 'DU1', user: 'U1', ts: slack.workspace.timestamp(), text, thread_ts });
  for (const text of ['One', 'Two', 'Three']) unoffered(text);
  unoffered('Quiet', ts);
  ada.says('Four');

  await until('all have come', () => bot.stored.length === 5);
  const textsAt = (address: string) => bot.stored.filter((act) => act.address === address).map(({ text }) => text);
  expect([textsAt('DU1'), textsAt(`DU1/${ts}`)]).toEqual([['One', 'Two', 'Three', 'Four'], ['Quiet']]);
});

test('the history is not asked for again until its rate limit has passed', async () => {
  const { slack, bot, ada } = await connected();
  ada.says('Before');
  await until('it is acknowledged', () => bot.stored.length === 1 && slack.wire.unacknowledged().length === 0);
  const askedAtMs: number[] = [];
  slack.intercept = (method) =>
    method === 'conversations.history' && askedAtMs.push(performance.now()) === 1
      ? new Response('', { status: 429, headers: { 'retry-after': '1' } })
      : undefined;
  slack.drop();

  await until('it has asked twice', () => askedAtMs.length > 1);
  expect(askedAtMs[1] - askedAtMs[0]).toBeGreaterThanOrEqual(1000);
});

test.each([
  ['botToken', 'SLACK_BOT_TOKEN'],
  ['appToken', 'SLACK_APP_TOKEN'],
])('a wrong %s is named, and never shown', async (option, setting) => {
  const { bot } = await opened({ [option]: 'xoxb-wrong' });
  expect(await bot.trouble()).toBe(`Slack refused the token (invalid_auth). Check ${setting}.`);
  expect(bot.logged.join()).not.toMatch(/xoxb-|xapp-/);
});

test.each([
  [new Response('', { status: 429, headers: { 'retry-after': '7' } }), { kind: 'later', afterMs: 7000 }],
  [new Response('<html>A proxy</html>'), { kind: 'later' }],
  [refusal('internal_error'), { kind: 'later' }],
  [refusal('token_revoked'), { kind: 'later', cause: expect.stringContaining('SLACK_BOT_TOKEN') }],
  [refusal('is_archived'), { kind: 'refused', cause: 'Slack refused that (is_archived).' }],
  [
    refusal('missing_scope', { needed: 'chat:write' }),
    { kind: 'refused', cause: expect.stringContaining('chat:write') },
  ],
])('failure %# of a send is put off only if it may pass', async (response, result) => {
  const { slack, bot } = await connected();
  slack.intercept = () => response;
  expect(await bot.say('DU1', 'Hi')).toMatchObject(result);
});

test('text whose formatting is refused goes without it, and keeps its buttons', async () => {
  const { slack, bot, ada } = await connected();
  slack.intercept = (_, { blocks }) => (blocks.includes('bold') ? refusal('invalid_blocks') : undefined);
  await bot.say('DU1', '**Go?**', [{ label: 'Yes', data: 'yes' }]);
  expect(ada.messages).toMatchObject([{ text: 'Go?', buttons: ['Yes'] }]);
});

test("the token goes to no address but that of a file of Slack's", async () => {
  const addresses = [
    'https://files.slack.com/a',
    'http://files.slack.com/a',
    'https://slack.com/api/conversations.history?channel=D1',
    'https://slack.com/files-pri/../api/auth.revoke',
    'https://files.slack.com.example/a',
    'https://files.slack.com@a.example/a',
    '',
  ];
  expect(addresses.filter((address) => isSlacks(address, 'https://slack.com/api'))).toEqual([addresses[0]]);

  const { bot, ada } = await connected();
  const other = await slackPlatform();
  ada.sends({ name: 'a.txt', bytes: Buffer.from('a'), url: `${other.wire.url}/api/auth.test` });
  await expect(bot.fetch((await bot.next()).attachments[0].ref)).rejects.toThrow('does not hold that file');
  await other.close();
});
