// The messengers besides Telegram.
import { z } from 'zod';
import { flag, list, secret, text, url } from '../fields.ts';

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

  DINGTALK_CLIENT_ID: text().describe("The app's Client ID, from DingTalk's developer console."),
  DINGTALK_CLIENT_SECRET: secret().describe('Its Client Secret.'),
  ...channelFields('DINGTALK', {
    user: [/^[\w$][!-~]*$/, 'Use user ids, not names.'],
    apiRoot: 'https://api.dingtalk.com',
  }),
  DINGTALK_OAPI_ROOT: url('https://oapi.dingtalk.com').describe(
    "DingTalk's older API, which takes uploads and replies.",
  ),

  WECOM_BOT_ID: text().describe("The smart bot's Bot ID."),
  WECOM_SECRET: secret().describe('Its Secret.'),
  ...channelFields('WECOM', {
    user: [/^\w[\w.@-]*$/, 'Use user ids, not names.'],
    apiRoot: 'https://openws.work.weixin.qq.com',
  }),

  WECHAT_ENABLED: flag(false).describe('Whether the WeChat bot runs. Signing in turns it on.'),
  ...channelFields('WECHAT', {
    user: [/^[\w-]+@im\.wechat$/, 'Use ids that end in @im.wechat, not WeChat names.'],
    apiRoot: 'https://ilinkai.weixin.qq.com',
  }),
  WECHAT_CDN_ROOT: url('https://novac2c.cdn.weixin.qq.com/c2c').describe('Where WeChat keeps files.'),

  SLACK_BOT_TOKEN: secret().describe("The Slack app's bot token, which starts with xoxb-."),
  SLACK_APP_TOKEN: secret().describe('Its app-level token for Socket Mode, which starts with xapp-.'),
  ...channelFields('SLACK', {
    user: [/^[UW][A-Z\d]{2,}$/, 'Use member ids such as U012AB3CD, not names.'],
    apiRoot: 'https://slack.com/api',
  }),

  FEISHU_APP_ID: text().describe("The Feishu or Lark app's id, which starts with cli_."),
  FEISHU_APP_SECRET: secret().describe("The app's secret."),
  ...channelFields('FEISHU', {
    user: [/^ou_\w+$/, 'Use open ids, which start with ou_.'],
    apiRoot: 'https://open.feishu.cn',
  }),
};
