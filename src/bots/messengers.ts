import type { Messenger } from './bot.ts';
import { telegramBots } from './telegram/bots.ts';

export const builtInMessengers: Messenger[] = [telegramBots];
