import type { FakePlatform } from './platform.ts';

/** Loaded only when asked for. */
export const platforms: Record<string, () => Promise<FakePlatform>> = {
  telegram: async () => (await import('./telegram.ts')).telegramPlatform(),
  discord: async () => (await import('./discord.ts')).discordPlatform(),
  dingtalk: async () => (await import('./dingtalk.ts')).dingTalkPlatform(),
  wecom: async () => (await import('./wecom.ts')).weComPlatform(),
  wechat: async () => (await import('./wechat.ts')).weChatPlatform(),
  slack: async () => (await import('./slack/index.ts')).slackPlatform(),
  feishu: async () => (await import('./feishu/index.ts')).feishuPlatform(),
};
