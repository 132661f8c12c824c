import type { Messenger } from './bot.ts';
import { dingTalkBot } from './dingtalk/bot.ts';
import { telegramBots } from './telegram/bots.ts';
import { weChatBot } from './wechat/bot.ts';
import { weComBot } from './wecom/bot.ts';

export const builtInMessengers: Messenger[] = [telegramBots, dingTalkBot, weComBot, weChatBot];
