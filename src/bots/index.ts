import { setMaxListeners } from 'node:events';
import { applyAllowList } from '../access/people.ts';
import type { Settings } from '../config/settings.ts';
import type { Role } from '../contracts/access.ts';
import type { Channel } from '../contracts/channel.ts';
import type { Announcements } from '../store/announcements.ts';
import { stopWorkOfTheUnadmitted } from '../tasks/stop.ts';
import { followTasks } from './follow.ts';
import { createInbox, type InboxParts } from './inbox.ts';

const LOOK_EVERY_MS = 1000;

interface BotParts extends Omit<InboxParts, 'channel' | 'settings'> {
  settings(): Settings;
  announcements: Announcements;
}

export interface Bots {
  channels(): Channel[];
  /** Starts taking messages in, and from then on follows changes to the settings. Until then, channels only send. */
  listen(): void;
  close(): Promise<void>;
}

/** Takes a channel's events in and shows its tasks' progress. Returns what stops that. */
function run(channel: Channel, parts: BotParts): () => Promise<void> {
  const { tasks, announcements, log } = parts;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  const listening = channel.listen(createInbox({ ...parts, channel }), stopping.signal);
  followTasks({ db: tasks.db, announcements, channel, log }, stopping.signal);
  return () => {
    stopping.abort();
    return listening;
  };
}

async function admit({ tasks, log }: BotParts, settings: Settings): Promise<void> {
  // The list of managers raises people who are admitted; it admits nobody by itself.
  const roleOf = (id: string): Role => (settings.TELEGRAM_MANAGER_ALLOWED_USERS.includes(id) ? 'manager' : 'member');
  const roles = new Map(settings.TELEGRAM_ALLOWED_USERS.map((id) => [id, roleOf(id)]));
  const anyoneIsIn = await applyAllowList(tasks.db, 'telegram', roles);
  await tasks.transact(stopWorkOfTheUnadmitted);
  if (!anyoneIsIn) {
    log.warn(
      'TELEGRAM_ALLOWED_USERS is empty, so the bot admits nobody. Write to it to learn your id and add that, or link your account in the web app.',
    );
  }
}

/** The channels that the settings ask for, with their allow-lists in force. No other is loaded. */
export async function openBots(parts: BotParts): Promise<Bots> {
  let applied: Settings | undefined;
  let channel: Channel | undefined;
  let stop: (() => Promise<void>) | undefined;
  let timer: NodeJS.Timeout | undefined;
  let applying: Promise<void> | undefined;

  async function apply(settings: Settings): Promise<void> {
    const { TELEGRAM_TOKEN: token, TELEGRAM_API_ROOT: apiRoot } = settings;
    if (token) await admit(parts, settings);
    if (token !== applied?.TELEGRAM_TOKEN || apiRoot !== applied?.TELEGRAM_API_ROOT) {
      await stop?.();
      channel = token
        ? (await import('./telegram/index.ts')).telegramChannel({ token, apiRoot, log: parts.log })
        : undefined;
      stop = timer && channel && run(channel, parts);
    }
    applied = settings;
  }

  function look(): void {
    if (applying || parts.settings() === applied) return;
    applying = apply(parts.settings())
      .catch((error: unknown) => parts.log.warn({ err: error }, "Could not apply the bot's settings yet"))
      .finally(() => {
        applying = undefined;
      });
  }

  await apply(parts.settings());
  return {
    channels: () => (channel ? [channel] : []),
    listen() {
      stop = channel && run(channel, parts);
      timer = setInterval(look, LOOK_EVERY_MS);
    },
    async close() {
      clearInterval(timer);
      await applying;
      await stop?.();
    },
  };
}
