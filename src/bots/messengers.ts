import type { Messenger } from './bot.ts';
import { dingTalkBot } from './dingtalk/bot.ts';
import { discordBot } from './discord/bot.ts';
import { feishuBot } from './feishu/bot.ts';
import { slackBot } from './slack/bot.ts';
import { telegramBots } from './telegram/bots.ts';
import { weChatBot } from './wechat/bot.ts';
import { weComBot } from './wecom/bot.ts';

export const builtInMessengers: Messenger[] = [
  telegramBots,
  discordBot,
  slackBot,
  feishuBot,
  dingTalkBot,
  weComBot,
  weChatBot,
];
