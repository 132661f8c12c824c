import { messenger } from '../kit/messenger.ts';

export const slackBot = messenger('SLACK', {
  needs: ['SLACK_BOT_TOKEN', 'SLACK_APP_TOKEN'],
  reads: ['SLACK_API_ROOT'],
  async open({ SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_ROOT: apiRoot }, parts) {
    return (await import('./index.ts')).slackChannel({ botToken, appToken, apiRoot }, parts);
  },
});
