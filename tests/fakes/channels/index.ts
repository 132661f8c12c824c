import type { FakePlatform } from './platform.ts';

/** Loaded only when asked for. */
export const platforms: Record<string, () => Promise<FakePlatform>> = {
  telegram: async () => (await import('./telegram.ts')).telegramPlatform(),
};
