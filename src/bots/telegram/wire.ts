import type { Logger } from '../../contracts/logger.ts';
import type { BotApi } from './bot-api.ts';
import type { FileLimits } from './file-limits.ts';
import type { Timing } from './timing.ts';

/** What it takes to make a request to Telegram and to report on it. */
export interface Wire {
  api: BotApi;
  log: Logger;
  timing: Timing;
  limits: FileLimits;
}
