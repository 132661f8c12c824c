import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { alone, fileOf } from '../../../tests/fakes/channels/alone.ts';
import { dingTalkPlatform } from '../../../tests/fakes/channels/dingtalk.ts';
import { dingTalkChannel } from './index.ts';

async function setUp(changes = {}) {
  const quiet = vi.spyOn(console, 'info').mockReturnValue();
  onTestFinished(() => quiet.mockRestore());
  const dingtalk = await dingTalkPlatform();
  const { DINGTALK_CLIENT_ID: clientId, DINGTALK_CLIENT_SECRET: clientSecret } = dingtalk.settings;
  const root = dingtalk.settings.DINGTALK_API_ROOT;
  const app = { clientId, clientSecret, apiRoot: root, oapiRoot: root, ...changes };
  return { dingtalk, ada: dingtalk.direct('ada'), ...alone(dingtalk, (parts) => dingTalkChannel(app, parts)) };
}

test('a message is acknowledged only once it is stored', async () => {
  const { dingtalk, ada, bot, stored } = await setUp();
  let isAway = true;
  bot.listens(() => (isAway ? Promise.reject(new Error('Postgres is away')) : undefined));
  ada.says('Hello');
  await expect.poll(() => bot.health().cause).toContain('waiting to be stored');
  expect(dingtalk.unacknowledged()).toBe(1);

  isAway = false;
  await expect.poll(dingtalk.unacknowledged).toBe(0);
  expect(stored).toMatchObject([{ text: 'Hello', address: 'ada', sender: { id: 'ada' } }]);
});

test('a wrong secret is named as the cause, and is not logged', async () => {
  const { bot, logged } = await setUp({ clientSecret: 'mistyped-secret' });
  bot.listens();
  await expect.poll(() => bot.health().cause).toContain('Check DINGTALK_CLIENT_ID and DINGTALK_CLIENT_SECRET');
  expect(await bot.says('ada', 'Hi')).toMatchObject({ kind: 'later' });
  expect(logged.join()).not.toContain('mistyped-secret');
});

test('a notice of closing, or a broken frame, leads to a new connection', async () => {
  const { dingtalk, bot } = await setUp();
  const opened = () => dingtalk.calls.filter((path) => path.endsWith('/open')).length;
  bot.listens();
  await expect.poll(dingtalk.isConnected).toBe(true);
  dingtalk.retireSocket();
  await expect.poll(dingtalk.isConnected).toBe(true);
  dingtalk.sendRaw('{"type":');
  await expect.poll(opened).toBe(3);
});

test('a session is answered while it lasts, and after that the robot writes, with a new token if need be', async () => {
  const { dingtalk, ada, bot, stored, secrets } = await setUp();
  bot.listens();
  ada.says('Hello');
  await expect.poll(() => stored).toHaveLength(1);
  dingtalk.calls.length = 0;

  for (const text of ['One', 'Two', 'Three']) {
    expect(await bot.says('ada', text)).toMatchObject({ kind: 'sent' });
    dingtalk.expire();
  }
  expect(ada.messages).toEqual([{ text: 'One' }, { text: 'Two' }, { text: 'Three' }]);
  expect(dingtalk.calls.map((path) => path.split('/').at(-1)).join(' ')).toBe(
    'sendBySession sendBySession accessToken batchSend batchSend accessToken batchSend',
  );
  expect(secrets.size).toBe(2);
  expect(await bot.says('gone', 'Hi')).toMatchObject({ kind: 'refused' });
});

test('a session at another address is not used, and another process reaches a group with a picture', async () => {
  const [{ dingtalk, bot, open, stored }, other] = [await setUp(), await dingTalkPlatform()];
  onTestFinished(other.close);
  const member = dingtalk.group()('ada');
  bot.listens();
  const sessionWebhook = `${other.settings.DINGTALK_API_ROOT}/robot/sendBySession?session=1`;
  member.posts({ msgtype: 'text', text: { content: ' Hello' }, sessionWebhook });
  await expect.poll(() => stored).toHaveLength(1);

  const bytes = Buffer.from('a picture');
  await bot.says(stored[0].address, 'Hi');
  await open().send(stored[0].address, fileOf('图.png', bytes), '');
  expect(member.messages).toEqual([{ text: 'Hi' }, { text: '', file: { name: '图.png', bytes } }]);
  expect(other.calls).toEqual([]);
});

test('rich text, speech, quoted files and outsiders are read for what they are', async () => {
  const { dingtalk, bot, stored } = await setUp();
  const member = dingtalk.group()('ada');
  const richText = [{ text: '@Bot' }, { text: ' What is ' }, { type: 'picture', downloadCode: 'p' }, { text: 'this?' }];
  const repliedMsg = { msgType: 'file', senderId: 'bob', content: { downloadCode: 'f', fileName: '报告.pdf' } };
  member.posts({ msgtype: 'richText', content: { richText } });
  member.posts({ msgtype: 'audio', content: { downloadCode: 'a', recognition: '你好' } });
  member.posts({ msgtype: 'text', text: { content: ' ', isReplyMsg: true, repliedMsg } });
  member.posts({ msgtype: 'text', text: { content: ' /stop' }, senderCorpId: 'another' });
  member.posts({ msgId: 7 });
  member.posts({ msgtype: 'unknownMsgType', content: { unknownMsgType: 'location' } });
  bot.listens();

  await expect.poll(dingtalk.unacknowledged).toBe(0);
  expect(stored).toMatchObject([
    { text: 'What is this?', attachments: [{ name: 'picture.png' }], room: { title: 'Team' }, isForBot: true },
    { text: '你好', attachments: [] },
    { text: '', attachments: [{ name: '报告.pdf' }], quote: { author: 'an earlier message' } },
    { kind: 'command', name: 'stop', sender: { id: '$:LWCP_v1:$ada' } },
    { kind: 'declined' },
  ]);
});

test('lines stay apart, and code stays as written', async () => {
  const { bot } = await setUp();
  expect(bot.split('One\nTwo\n```\na\nb\n```')[0].formatted).toBe('One  \nTwo  \n```\na\nb\n```');
});

test('a gateway that names no socket is an error like any other', async () => {
  const answer = { endpoint: 'ftp://127.0.0.1/', ticket: 'ticket' };
  const gateway = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer)),
  );
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void gateway.close());
  vi.spyOn(console, 'warn').mockReturnValue();
  const { bot } = await setUp({ apiRoot: `http://127.0.0.1:${gateway.address().port}` });
  bot.listens();
  await expect.poll(() => bot.health().cause).toContain('There is no connection.');
});

test('no image is shown, since the client would fetch it', async () => {
  const { bot } = await setUp();
  expect(bot.split('![a](https://a.example/?secret)')[0].formatted).toBe('!\u200b[a](https://a.example/?secret)');
});
