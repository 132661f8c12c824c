import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { connected } from '../../../tests/fakes/telegram/connected.ts';
import { badRequest, Refusal } from '../../../tests/fakes/telegram/index.ts';

const texts = (stored) => stored.map((incoming) => incoming.text);
const never = () => new Promise<void>(() => {});
const unending = new AbortController().signal;

describe('polling', () => {
  test('delivers what came while it was down, in order, then acknowledges it and sets the menu', async () => {
    const { telegram, channel, ann, listen, stored } = await connected();
    for (const text of ['one', 'two', 'three']) ann.says(text);
    expect(channel.health()).toEqual({ ok: false, cause: 'The bot is not listening.' });
    listen();

    await expect.poll(() => telegram.unacknowledged()).toEqual([]);
    expect(texts(stored)).toEqual(['one', 'two', 'three']);
    expect(stored[0]).toEqual({
      sourceId: `telegram:${telegram.bot.id}:500`,
      address: '1',
      sender: { id: '1', name: 'User 1' },
      kind: 'message',
      text: 'one',
      attachments: [],
      messageRef: '2',
      bundle: { key: 'paste', mayGoOn: false },
    });
    await expect.poll(() => telegram.menu).toEqual([{ command: 'stop', description: 'Stop the task' }]);
    expect(channel.health()).toEqual({ ok: true });
    expect(telegram.refusals).toEqual([]);
  });

  test('a repeated update keeps its source id, and the same text in another has its own', async () => {
    const { telegram, ann, listen, stored } = await connected();
    const stop = listen();
    const first = ann.says('same');
    await expect.poll(() => telegram.unacknowledged()).toEqual([]);
    await stop();

    telegram.repeat(first);
    ann.says('same');
    listen();
    await expect.poll(() => stored.map(({ sourceId }) => sourceId.split(':').at(-1))).toEqual(['500', '500', '501']);
  });

  test('an update that cannot be stored holds back its own chat and the offset, but no other chat', async () => {
    const { telegram, channel, ann, bob, listen, stored } = await connected();
    let down = true;
    listen(({ text }) => {
      if (down && text === 'a1') throw new Error('the database is down');
    });
    const ids = [ann.says('a1'), ann.says('a2'), bob.says('b1')];
    await expect.poll(() => texts(stored)).toEqual(['b1']);
    ids.push(bob.says('b2'));
    await expect.poll(() => texts(stored)).toEqual(['b1', 'b2']);
    expect(telegram.unacknowledged()).toEqual(ids);
    expect(channel.health()).toEqual({ ok: false, cause: 'A message is waiting to be stored. The log says why.' });

    down = false;
    await expect.poll(() => telegram.unacknowledged()).toEqual([]);
    expect(texts(stored)).toEqual(['b1', 'b2', 'a1', 'a2']);
    expect(channel.health()).toEqual({ ok: true });
  });

  test('stopping leaves what was not stored with Telegram', async () => {
    const { channel, ann, listen, stored } = await connected();
    const stop = listen(({ text }) => text === 'one' && Promise.reject(new Error('not now')));
    ann.says('one');
    ann.says('two');
    await expect.poll(() => channel.health().ok).toBe(false);
    await stop();

    listen();
    await expect.poll(() => texts(stored)).toEqual(['one', 'two']);
  });

  test('a poll that hangs is cut off, and health says so until one is answered', async () => {
    const { telegram, channel, ann, listen, stored } = await connected({ timing: { pollSeconds: 1, requestMs: 200 } });
    telegram.intercept = (method) => (method === 'getUpdates' ? never() : undefined);
    listen();
    await expect.poll(() => channel.health().cause).toMatch(/did not answer within .* Check the network/);

    telegram.intercept = undefined;
    ann.says('hello');
    await expect.poll(() => texts(stored)).toEqual(['hello']);
    await expect.poll(() => channel.health()).toEqual({ ok: true });
  });

  test.each([
    [409, 'Conflict: terminated by other getUpdates request', /Another program is polling.*TELEGRAM_TOKEN/],
    [401, 'Unauthorized', /401: Unauthorized. Check TELEGRAM_TOKEN/],
    [502, 'Bad Gateway', /502: Bad Gateway/],
  ])('outlasts fifteen answers of %i, naming the cause and logging it once', async (code, description, cause) => {
    const { telegram, channel, ann, listen, stored, logged } = await connected();
    const causes = [];
    telegram.intercept = (method) => {
      if (method === 'getUpdates' && causes.push(channel.health().cause) <= 15) throw new Refusal(code, description);
    };
    ann.says('hello');
    listen();

    await expect.poll(() => texts(stored)).toEqual(['hello']);
    expect(causes.slice(1, 16)).toEqual(Array(15).fill(expect.stringMatching(cause)));
    expect(logged.filter((line) => cause.test(line))).toHaveLength(1);
    expect(channel.health()).toEqual({ ok: true });
  });

  test('removes a webhook and keeps the updates that waited', async () => {
    const { telegram, ann, listen, stored } = await connected();
    const body = JSON.stringify({ url: 'https://example.com/hook' });
    await fetch(`${telegram.url}/bot${telegram.token}/setWebhook`, { method: 'POST', body });
    ann.says('waiting');
    listen();
    await expect.poll(() => texts(stored)).toEqual(['waiting']);
  });

  test('an answer to a poll that is lost on the way loses no update', async () => {
    const { telegram, ann, listen, stored, logged } = await connected();
    telegram.dropAfter('getUpdates');
    ann.says('hello');
    listen();
    await expect.poll(() => texts(stored)).toEqual(['hello']);
    expect(logged.join()).toContain('socket hang up');
    expect(logged.join()).not.toContain(telegram.token.split(':')[1]);
  });
});

/** What the inbox gets from the updates that `act` causes. */
async function receivedFrom(act) {
  const world = await connected();
  act(world.ann, world.telegram);
  world.listen();
  await expect.poll(() => world.telegram.unacknowledged()).toEqual([]);
  return { ...world, events: world.stored.map(({ sourceId, address, sender, ...event }) => event) };
}

describe('translating', () => {
  const message = (text) => expect.objectContaining({ kind: 'message', text, attachments: [] });

  test.each([
    ['/stop', [{ kind: 'command', name: 'stop', argument: '' }]],
    ['/New@Holdfast_Test_Bot  a\nb ', [{ kind: 'command', name: 'new', argument: 'a\nb' }]],
    ['/stop@another_bot', []],
    ['/etc/hosts is broken', [message('/etc/hosts is broken')]],
    ['/notes.txt is missing', [message('/notes.txt is missing')]],
    ['please /stop', [message('please /stop')]],
  ])('%j', async (text, expected) => {
    expect((await receivedFrom((ann) => ann.says(text))).events).toEqual(expected);
  });

  test('notices and the moves of a live location are acknowledged and ignored', async () => {
    const { events } = await receivedFrom((ann, telegram) => {
      ann.posts({ pinned_message: { message_id: 1 } });
      telegram.push({
        edited_message: { location: { latitude: 1, longitude: 2 }, from: { id: 1 }, chat: { id: 1, type: 'private' } },
      });
    });
    expect(events).toEqual([]);
  });

  test('a link behind words keeps its target, and a forwarded command is only text', async () => {
    const { events } = await receivedFrom((ann) => {
      ann.posts({
        text: 'Read this now',
        entities: [{ type: 'text_link', offset: 5, length: 4, url: 'https://a.b/' }],
      });
      ann.says('/new', { forward_origin: { type: 'hidden_user', sender_user_name: 'Eve' } });
    });
    expect(events).toEqual([message('Read this (https://a.b/) now'), message('')]);
    expect(events[1].quote).toEqual({ author: 'Eve', text: '/new', isForwarded: true });
  });

  test.each([
    ['document', 'data.csv', /^data\.csv$/],
    ['photo', undefined, /^photo-\d+\.jpg$/],
    ['voice', undefined, /^voice-\d+\.ogg$/],
    ['audio', 'song.flac', /^song\.flac$/],
    ['video', undefined, /^video-\d+\.mp4$/],
  ])('a %s becomes an attachment that downloads whole', async (kind, name, named) => {
    const bytes = Buffer.from([0, 255, 13, 10]);
    const { events, channel } = await receivedFrom((ann) => ann.sends({ kind, name, bytes, caption: 'Look' }));
    expect(events).toMatchObject([
      { text: 'Look', attachments: [{ name: expect.stringMatching(named), sizeBytes: 4 }] },
    ]);
    expect(await buffer(channel.download(events[0].attachments[0].ref, unending))).toEqual(bytes);
  });

  test('a file over 20 MB and a sticker are declined with a reason', async () => {
    const { events } = await receivedFrom((ann) => {
      ann.sends({ name: 'big.zip', bytes: 'x', sizeBytes: 20 * 1024 * 1024 + 1 });
      ann.sends({ kind: 'sticker', bytes: 'x' });
    });
    expect(events).toEqual([
      { kind: 'declined', reason: expect.stringMatching(/^big.zip is 20.1 MB.* at most 20 MB. Send a link/) },
      { kind: 'declined', reason: 'I cannot read stickers. Send text, a file, a photo, audio or video.' },
    ]);
  });

  test('a failed download says why', async () => {
    const { events, channel, telegram } = await receivedFrom((ann) => ann.sends({ name: 'a', bytes: 'x' }));
    await expect(buffer(channel.download('unknown', unending))).rejects.toThrow('invalid file_id');
    telegram.intercept = (method) => {
      if (method === 'download') throw new Refusal(404, 'Not Found');
    };
    const download = buffer(channel.download(events[0].attachments[0].ref, unending));
    await expect(download).rejects.toThrow('Telegram answered 404 when asked for the file.');
  });

  test('a press is answered, and an answer that comes too late does no harm', async () => {
    const { telegram, channel, ann, listen, stored } = await connected();
    const [part] = channel.split('Working');
    const { ref } = await channel.send('1', { part, buttons: [{ label: 'Stop', data: 'stop:7' }] });
    listen();
    ann.presses('Stop');
    await expect.poll(() => ann.toasts).toEqual(['Pressed stop:7']);
    expect(stored).toMatchObject([{ kind: 'press', data: 'stop:7', messageRef: ref, address: '1' }]);

    telegram.intercept = (method) => {
      if (method === 'answerCallbackQuery') throw badRequest('query is too old and response timeout expired');
    };
    ann.presses('Stop', 'made-up');
    await expect.poll(() => [telegram.refusals.length, telegram.unacknowledged()]).toEqual([1, []]);
    expect(stored.map(({ data }) => data)).toEqual(['stop:7', 'made-up']);
    expect(channel.health()).toEqual({ ok: true });
  });
});
