import { setMaxListeners } from 'node:events';
import { applyAllowList } from '../access/people.ts';
import type { Settings } from '../config/settings.ts';
import type { Role } from '../contracts/access.ts';
import type { Channel } from '../contracts/channel.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Announcements } from '../store/announcements.ts';
import type { Db } from '../store/database.ts';

import { followTasks } from './follow.ts';
import { createInbox, type InboxParts } from './inbox.ts';

/** The channels that the settings ask for, with their allow-lists in force. No other is loaded. */
export async function configuredBots(db: Db, settings: Settings, log: Logger): Promise<Channel[]> {
  if (!settings.TELEGRAM_TOKEN) return [];
  const { telegramChannel } = await import('./telegram/index.ts');
  const channel = telegramChannel({ token: settings.TELEGRAM_TOKEN, apiRoot: settings.TELEGRAM_API_ROOT, log });

  // The list of managers raises people who are admitted; it admits nobody by itself.
  const roleOf = (id: string): Role => (settings.TELEGRAM_MANAGER_ALLOWED_USERS.includes(id) ? 'manager' : 'member');
  const roles = new Map(settings.TELEGRAM_ALLOWED_USERS.map((id) => [id, roleOf(id)]));
  await applyAllowList(db, channel.name, roles);
  if (roles.size === 0) {
    log.warn(
      'TELEGRAM_ALLOWED_USERS is empty, so the bot admits nobody. Write to it to learn your id, add that, and restart.',
    );
  }
  return [channel];
}

/** Takes a channel's events in and shows its tasks' progress, until disposed. */
export function runBot(parts: InboxParts & { announcements: Announcements }): AsyncDisposable {
  const { channel, tasks, announcements, log } = parts;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  const listening = channel.listen(createInbox(parts), stopping.signal);
  followTasks({ db: tasks.db, announcements, channel, log }, stopping.signal);
  return {
    async [Symbol.asyncDispose]() {
      stopping.abort();
      await listening;
    },
  };
}
