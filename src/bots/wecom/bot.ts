import { messenger } from '../kit/messenger.ts';

export const weComBot = messenger('WECOM', {
  needs: ['WECOM_BOT_ID', 'WECOM_SECRET'],
  reads: ['WECOM_API_ROOT'],
  open: async ({ WECOM_BOT_ID: botId, WECOM_SECRET: secret, WECOM_API_ROOT: apiRoot }, parts) =>
    (await import('./index.ts')).weComChannel({ botId, secret, apiRoot }, parts),
});
