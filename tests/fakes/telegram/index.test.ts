import { afterEach, beforeEach, expect, test } from 'vitest';
import { type FakeTelegram, startTelegram } from './index.ts';

let telegram: FakeTelegram;
beforeEach(async () => {
  telegram = await startTelegram();
  telegram.user(1);
});
afterEach(() => telegram.close());

async function call(method, args) {
  const url = `${telegram.url}/bot${telegram.token}/${method}`;
  const answer = await (await fetch(url, { method: 'POST', body: JSON.stringify(args) })).json();
  return answer.ok ? answer.result : answer.description;
}
const send = (text, more = {}) => call('sendMessage', { chat_id: 1, text, parse_mode: 'HTML', ...more });
const poll = async (args) => (await call('getUpdates', args)).map((update) => update.update_id);

test.each([
  ['é<br>', `can't parse entities: Unsupported start tag "br" at byte offset 2`],
  ['a < b', `can't parse entities: Unsupported start tag "" at byte offset 2`],
  ['<b>a', `can't parse entities: Can't find end tag corresponding to start tag "b"`],
  ['<b><i>a</b></i>', `can't parse entities: Unmatched end tag at byte offset 7, expected "</i>", found "</b>"`],
  ['a</b>', `can't parse entities: Unexpected end tag at byte offset 1`],
  ['a<b', `can't parse entities: Unclosed start tag at byte offset 1`],
  ['', 'message text is empty'],
  ['<b> </b>', 'text must be non-empty'],
  ['\ud83d', 'strings must be encoded in UTF-8'],
])('refuses %j', async (html, why) => {
  expect(await send(html)).toBe(`Bad Request: ${why}`);
});

test('counts code points after parsing, and bytes before', async () => {
  expect(await send(`<b>${'😀'.repeat(4095)}&lt;</b>`)).toMatchObject({ text: `${'😀'.repeat(4095)}<` });
  expect(await send('a'.repeat(4097))).toBe('Bad Request: message is too long');
  expect(await send('<b>a</b>'.repeat(4096).concat('<i></i>'))).toBe('Bad Request: text is too long');
});

test('refuses long callback data and an edit that changes nothing', async () => {
  const reply_markup = { inline_keyboard: [[{ text: 'Go', callback_data: 'é'.repeat(33) }]] };
  expect(await send('a', { reply_markup })).toBe('Bad Request: BUTTON_DATA_INVALID');
  const { message_id } = await send('a');
  expect(await call('editMessageText', { chat_id: 1, message_id, text: 'a' })).toMatch('message is not modified');
});

test('only an offset acknowledges, and an update can be repeated after that', async () => {
  const ids = [telegram.user(1).says('a'), telegram.user(1).says('b')];
  expect([await poll({}), await poll({})]).toEqual([ids, ids]);
  expect([await poll({ offset: 501 }), await poll({})]).toEqual([[501], [501]]);
  telegram.repeat(500);
  expect([await poll({ offset: 502 }), await poll({ offset: 502 })]).toEqual([[500], []]);
});

test('the older of two polls fails', async () => {
  const older = call('getUpdates', { timeout: 30 });
  await expect.poll(() => telegram.calls.length).toBe(1);
  expect(await poll({})).toEqual([]);
  expect(await older).toMatch('Conflict: terminated by other getUpdates request');
});
