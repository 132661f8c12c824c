import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import type { Channel, Inbox } from '../../../src/contracts/channel.ts';
import type { Logger } from '../../../src/contracts/logger.ts';
import { until } from '../../harness/wait.ts';
import type { FakePlatform } from './platform.ts';

/** A real channel on a fake messenger, with no service behind it, for the length of one test. */
export function listening(platform: FakePlatform, open: (log: Logger) => Channel) {
  const logged: string[] = [];
  const channel = open(pino({ level: 'debug' }, { write: (line) => logged.push(line) }));
  const stored = [];
  const taken = new Set<string>();
  const postgres = { isAway: false };
  const inbox: Inbox = {
    commands: [{ name: 'stop', description: 'Stop the task' }],
    isCommand: (name) => name === 'stop',
    async receive(incoming) {
      if (postgres.isAway) throw new Error('Postgres is away.');
      if (!taken.has(incoming.sourceId)) stored.push(incoming);
      taken.add(incoming.sourceId);
      return incoming.kind === 'press' ? `Pressed ${incoming.data}` : undefined;
    },
  };
  const stopping = new AbortController();
  const listened = channel.listen(inbox, stopping.signal);
  onTestFinished(async () => {
    stopping.abort();
    await listened;
    await platform.close();
  });

  return {
    channel,
    logged,
    stored,
    postgres,
    up: () => until('it is connected', () => channel.health().ok),
    /** Why it is not well, once that is known. */
    trouble: () => until('it has tried', () => channel.health().cause?.replace('It is connecting.', '')),
    /** The oldest event that has not been looked at. */
    next: () => until('an event is stored', () => stored.shift()),
    say: (address: string, markdown: string, buttons?, key = crypto.randomUUID()) =>
      channel.send(address, { part: channel.split(markdown)[0], buttons }, key),
    sendFile(address: string, name: string, text: string, more = {}) {
      async function* open() {
        yield Buffer.from(text);
      }
      return channel.send(address, { file: { name, sizeBytes: text.length, open, ...more } }, crypto.randomUUID());
    },
    fetch: async (ref: string) =>
      Buffer.concat(await Array.fromAsync(channel.download(ref, stopping.signal))).toString(),
  };
}
