import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import type { ChannelParts } from '../../../src/bots/bot.ts';
import type { Channel, Incoming } from '../../../src/contracts/channel.ts';
import { sendKey } from '../../../src/tasks/outbox.ts';

/** A real channel with no service around it, for the length of one test. Each `open` is as in another process. */
export function alone(platform: { close(): Promise<void> }, make: (parts: ChannelParts) => Channel) {
  onTestFinished(platform.close);
  const kept = new Map<string, string>();
  const store = { read: async (key) => kept.get(key), write: async (key, value) => void kept.set(key, value) };
  const logged: string[] = [];
  const secrets = new Set<string>();
  const log = pino({ level: 'debug' }, { write: (line) => logged.push(line) });
  const stored: Incoming[] = [];

  function open() {
    const channel = make({ log, store, onSecret: (value) => secrets.add(value) });
    return {
      ...channel,
      says: (address: string, text: string, more = {}) =>
        channel.send(address, { part: channel.split(text)[0], ...more }, sendKey(text)),
      /** `before` runs ahead of storing each event, and may hold it or throw. Returns the way to stop. */
      listens(before: (incoming: Incoming) => unknown = () => {}) {
        async function receive(incoming: Incoming) {
          await before(incoming);
          return void stored.push(incoming);
        }
        const stopping = new AbortController();
        const listening = channel.listen({ commands: [], receive }, stopping.signal);
        const stop = () => {
          stopping.abort();
          return listening;
        };
        onTestFinished(stop);
        return stop;
      },
    };
  }
  return { bot: open(), open, store, stored, logged, secrets };
}

export function fileOf(name: string, bytes: Buffer) {
  async function* open() {
    yield bytes;
  }
  return { file: { name, sizeBytes: bytes.length, open } };
}
