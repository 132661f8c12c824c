import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connected } from '../../../tests/fakes/telegram/connected.ts';

const MIB = 1024 * 1024;

describe('a webhook', () => {
  const webhook = { url: 'https://holdfast.example/hooks/telegram', secret: 'a-long-enough-secret' };
  const update = {
    update_id: 1,
    message: { message_id: 1, chat: { id: 1 }, from: { id: 1, first_name: 'A' }, text: 'hi' },
  };
  const posted = (secret, body: unknown = update) => ({ headers: { 'x-telegram-bot-api-secret-token': secret }, body });

  test('takes only what has the secret, and answers 200 only once it is stored', async () => {
    const { telegram, channel, listen, stored, callsOf } = await connected({ webhook });
    expect(await channel.webhook(posted(webhook.secret))).toBe(503);
    let isDown = true;
    const stop = listen(() => isDown && Promise.reject(new Error('The database is down.')));
    await expect.poll(telegram.webhookUrl).toBe(webhook.url);

    expect(await channel.webhook(posted(undefined))).toBe(401);
    expect(await channel.webhook(posted('another'))).toBe(401);
    expect(await channel.webhook(posted(webhook.secret, 'text'))).toBe(400);
    const unstored = channel.webhook(posted(webhook.secret));
    await stop();
    expect([await unstored, stored]).toEqual([503, []]);

    isDown = false;
    listen();
    expect(await channel.webhook(posted(webhook.secret))).toBe(200);
    expect(stored).toMatchObject([{ text: 'hi' }]);
    expect(callsOf('getUpdates')).toEqual([]);
  });

  test('is set again when something removes it', async () => {
    const { telegram, listen, callsOf } = await connected({ webhook, timing: { webhookCheckMs: 20 } });
    listen();
    await expect.poll(telegram.webhookUrl).toBe(webhook.url);
    await fetch(`${telegram.url}/bot${telegram.token}/deleteWebhook`, { method: 'POST' });
    await expect.poll(() => callsOf('setWebhook')).toHaveLength(2);
  });

  test('that Telegram refuses shows in the health', async () => {
    const { channel, listen } = await connected({ webhook: { ...webhook, url: 'http://holdfast.example' } });
    listen();
    await expect.poll(() => channel.health().cause).toMatch(/HTTPS URL.*TELEGRAM_WEBHOOK_URL/);
  });
});

describe('a local Bot API server', () => {
  async function receivesFile(isLocal, sizeBytes) {
    const world = await connected({ isLocal });
    const folder = mkdtempSync(join(tmpdir(), 'bot-api-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    world.telegram.runLocally(folder);
    world.ann.sends({ name: 'a.zip', bytes: 'content', sizeBytes });
    world.listen();
    await expect.poll(() => world.stored).toHaveLength(1);
    const [{ ref }] = world.stored[0].attachments;
    return { ...world, download: () => buffer(world.channel.download(ref, new AbortController().signal)) };
  }

  test('lifts the limits on files, both ways', async () => {
    const { channel, ann, download } = await receivesFile(true, 300 * MIB);
    expect(String(await download())).toBe('content');
    await channel.send('1', { file: { name: 'b.zip', sizeBytes: 51 * MIB, open: () => [Buffer.alloc(51 * MIB)] } });
    expect(ann.messages[0].file.bytes.length).toBe(51 * MIB);
  });

  test("cannot have a path on Holdfast's disk read unless the settings say that it is local", async () => {
    const { download } = await receivesFile(false, 7);
    await expect(download()).rejects.toThrow('Set TELEGRAM_API_LOCAL');
  });
});
