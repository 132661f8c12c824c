import type { Spending } from '../../contracts/usage.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

export function moment(at: string): string {
  return MOMENT.format(new Date(at));
}

export function ago(at: string, nowMs = Date.now()): string {
  const ms = nowMs - Date.parse(at);
  if (ms < MINUTE_MS) return 'just now';
  if (ms < HOUR_MS) return `${Math.floor(ms / MINUTE_MS)} min ago`;
  if (ms < DAY_MS) return `${Math.floor(ms / HOUR_MS)} h ago`;
  return DAY.format(new Date(at));
}

export function fileSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

const SPELT = new Map(Object.entries({ api: 'API', dingtalk: 'DingTalk', wecom: 'WeCom', wechat: 'WeChat' }));

export function channelName(channel: string): string {
  return SPELT.get(channel) ?? channel.charAt(0).toUpperCase() + channel.slice(1).replace(/^(\w*):(\S+)$/, '$1 ($2)');
}

/** Of prompts' tokens, the share that the provider had cached. */
export function cacheRate({ inputTokens, cachedTokens }: Spending): string {
  return inputTokens > 0 ? `${Math.round((100 * cachedTokens) / inputTokens)}%` : '–';
}

export function totalTokens({ inputTokens, outputTokens }: Spending): number {
  return inputTokens + outputTokens;
}
