// The messengers besides Telegram.
import { z } from 'zod';
import { list, secret, url } from './fields.ts';

interface Particulars {
  /** What an id looks like, and what to say of one that does not. */
  user: [pattern: RegExp, fix: string];
  apiRoot: string;
}

/** What every channel has. An empty allow-list lets nobody in. */
function channelFields<Prefix extends string>(prefix: Prefix, { user: [pattern, fix], apiRoot }: Particulars) {
  const users = () =>
    list(z.string().regex(pattern, `${fix} To find an id, message the bot: it tells strangers theirs.`));
  return {
    [`${prefix}_ALLOWED_USERS`]: users().describe('Ids of the users who may talk to the bot.'),
    [`${prefix}_MANAGER_ALLOWED_USERS`]: users().describe('Ids of the users who are managers.'),
    [`${prefix}_API_ROOT`]: url(apiRoot).describe("The messenger's API."),
  } as Record<`${Prefix}_ALLOWED_USERS` | `${Prefix}_MANAGER_ALLOWED_USERS`, z.ZodType<string[]>> &
    Record<`${Prefix}_API_ROOT`, z.ZodType<string>>;
}

export const channelSettings = {
  DISCORD_TOKEN: secret().describe("The bot's token, from Discord's Developer Portal."),
  ...channelFields('DISCORD', {
    user: [/^[1-9]\d{16,19}$/, 'Use numeric user ids, not names.'],
    apiRoot: 'https://discord.com/api',
  }),
};
