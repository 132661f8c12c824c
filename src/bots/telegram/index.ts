import type { Channel } from '../../contracts/channel.ts';
import type { Logger } from '../../contracts/logger.ts';
import { BotApi, TelegramError } from './bot-api.ts';
import { Intake } from './intake.ts';
import { split } from './markdown/split.ts';
import { MAX_UPLOAD_BYTES, Outgoing } from './outgoing.ts';
import { lanes } from './pacing.ts';
import { Poller } from './polling.ts';
import { TIMING, type Timing } from './timing.ts';

export interface TelegramOptions {
  name?: string;
  token: string;
  apiRoot: string;
  log: Logger;
  timing?: Partial<Timing>;
}

/** One Telegram bot, in private chats. An address is a chat's id. */
export function telegramChannel(options: TelegramOptions): Channel {
  const api = new BotApi(options.token, options.apiRoot);
  const timing = { ...TIMING, ...options.timing };
  const wire = { api, log: options.log, timing };
  const laneOf = lanes(timing);
  const to = (address: string) => new Outgoing(wire, laneOf(address), address);
  let listeners: (Poller | Intake)[] | undefined;

  return {
    name: options.name ?? 'telegram',
    maxFileBytes: MAX_UPLOAD_BYTES,
    split,
    send: (address, message) => to(address).send(message),
    edit: (address, ref, message) => to(address).edit(ref, message),
    preview: (address, markdown) => to(address).preview(markdown),

    async listen(inbox, signal) {
      const intake = new Intake(wire, inbox, signal);
      const poller = new Poller(wire, (update) => intake.take(update), signal);
      listeners = [poller, intake];
      try {
        await Promise.all([poller.run(), intake.setMenu()]);
      } finally {
        listeners = undefined;
      }
    },

    health() {
      if (!listeners) return { ok: false, cause: 'The bot is not listening.' };
      return listeners.map((listener) => listener.health()).find((check) => !check.ok) ?? { ok: true };
    },

    async *download(ref, signal) {
      try {
        const { file_path: path } = await api.call('getFile', { file_id: ref }, timing.requestMs, signal);
        if (!path) throw new TelegramError('Telegram no longer has that file. Send it again.');
        yield* api.read(path, timing.fileMs, signal);
      } catch (error) {
        signal.throwIfAborted();
        throw error;
      }
    },
  };
}
