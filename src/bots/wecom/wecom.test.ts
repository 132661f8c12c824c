import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { alone, fileOf } from '../../../tests/fakes/channels/alone.ts';
import { weComPlatform } from '../../../tests/fakes/channels/wecom.ts';
import { weComChannel } from './index.ts';

async function setUp(changes = {}) {
  const wecom = await weComPlatform();
  const { WECOM_BOT_ID: botId, WECOM_SECRET: secret, WECOM_API_ROOT: apiRoot } = wecom.settings;
  const rest = alone(wecom, (parts) => weComChannel({ botId, secret, apiRoot, ...changes }, parts));
  return { wecom, ada: wecom.direct('Ada'), ...rest };
}

async function connected(before?: () => unknown) {
  const all = await setUp();
  all.bot.listens(before);
  await expect.poll(all.bot.health).toEqual({ ok: true });
  return all;
}

test('a wrong secret is named as the cause, and is not logged', async () => {
  const { bot, logged } = await setUp({ secret: 'mistyped-secret' });
  bot.listens();
  await expect.poll(() => bot.health().cause).toContain('(code: 853000). Check WECOM_BOT_ID and WECOM_SECRET.');
  expect(logged.join()).not.toContain('mistyped-secret');
});

test('a rival that takes the connection is named as the cause, and messages wait', async () => {
  const { wecom, bot } = await connected();
  wecom.takeOver();
  await expect.poll(() => bot.health().cause).toContain('Another program has connected');
  expect(await bot.says('Ada', 'Hi')).toEqual({ kind: 'later', cause: 'WeCom is not connected.' });
});

test('messages that cannot be stored yet are held in order, also past the end of their connection', async () => {
  let isAway = true;
  const { wecom, ada, bot, stored } = await connected(() => isAway && Promise.reject(new Error('Postgres is away')));
  ada.says('One');
  ada.says('Two');
  await expect.poll(() => bot.health().cause).toContain('waiting to be stored');
  wecom.drop();
  await expect.poll(wecom.isConnected).toBe(true);
  isAway = false;
  await expect.poll(() => stored).toMatchObject([{ text: 'One' }, { text: 'Two' }]);
});

test('a flood limit holds the chat back, and a file that WeCom will never take is refused', async () => {
  const { wecom, ada, bot } = await connected();
  ada.says('Hello');
  expect(await bot.send('Ada', fileOf('empty.txt', Buffer.alloc(0)), '')).toMatchObject({ kind: 'refused' });
  wecom.failSends(true, 846607);
  expect(await bot.says('Ada', 'One')).toMatchObject({ kind: 'later', afterMs: 60_000 });
  wecom.failSends(false);
  expect(await bot.says('Ada', 'One')).toMatchObject({ kind: 'later' });
});

test('a file comes with its name while its address lasts, and goes out in chunks', async () => {
  const { wecom, ada, bot, stored } = await connected();
  const file = { name: '季度 报告.pdf', bytes: Buffer.alloc(600_000, 'abc') };
  ada.sends(file);
  await expect.poll(() => stored).toHaveLength(1);
  const [{ ref }] = stored[0].attachments;

  const { name, bytes } = await bot.fetchAtOnce(ref);
  await bot.send('Ada', fileOf(name, bytes), '');
  expect(ada.messages.map((shown) => [shown.file.name, shown.file.bytes.equals(file.bytes)])).toEqual([
    [file.name, true],
  ]);
  wecom.expire();
  await expect(buffer(bot.download(ref, AbortSignal.timeout(5000)))).rejects.toThrow(/403\)\. Send it again/);
});

test('mentions, mixed messages, speech and quotes are read for what they are', async () => {
  const { wecom, stored } = await connected();
  const member = wecom.group()('Ada');
  const image = { url: 'unused', aeskey: 'k' };
  member.posts({ msgtype: 'text', text: { content: '/stop @Holdfast' } });
  member.posts({
    msgtype: 'mixed',
    mixed: { msg_item: [{ text: { content: '@Holdfast\u2005Ask @Bob' } }, { image }] },
  });
  member.posts({
    msgtype: 'voice',
    voice: { content: '你好' },
    quote: { msgtype: 'text', text: { content: 'Before' } },
  });
  member.posts({ msgtype: 'location' });

  await expect.poll(() => stored).toHaveLength(4);
  expect(stored).toMatchObject([
    { kind: 'command', name: 'stop', argument: '', isForBot: true },
    { text: 'Ask @Bob', attachments: [{ name: 'picture.jpg' }] },
    { text: '你好', quote: { text: 'Before' } },
    { kind: 'declined' },
  ]);
});

test('no image is shown, since the client would fetch it', async () => {
  const { bot } = await setUp();
  expect(bot.split('![a](https://a.example/?secret)')[0].formatted).toBe('!\u200b[a](https://a.example/?secret)');
});
