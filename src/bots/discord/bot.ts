import { messenger } from '../kit/messenger.ts';

export const discordBot = messenger('DISCORD', {
  needs: ['DISCORD_TOKEN'],
  reads: ['DISCORD_API_ROOT'],
  open: async ({ DISCORD_TOKEN: token, DISCORD_API_ROOT: apiRoot }, parts) =>
    (await import('./index.ts')).discordChannel({ token, apiRoot }, parts),
});
