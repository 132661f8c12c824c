import { z } from 'zod';
import type { BotStore, ChannelParts } from '../bot.ts';
import { ifTrusted, request } from './ilink.ts';

const KEY = 'account';

export const NOT_SIGNED_IN = 'Sign in on the Channels page, or with `holdfast login wechat`.';

/** What a sign-in gives. */
const Keys = z.object({ botId: z.string(), token: z.string(), baseUrl: z.string().optional() });

export interface Account {
  botId: string;
  token: string;
  call(path: string, body: object, options?: { deadlineMs?: number; signal?: AbortSignal }): Promise<unknown>;
}

export function storeKeys(store: BotStore, keys: z.infer<typeof Keys>): Promise<void> {
  return store.write(KEY, JSON.stringify(keys));
}

/** It is read for each use, as any process may sign in anew. */
export async function readAccount(apiRoot: string, { store, onSecret }: ChannelParts): Promise<Account | undefined> {
  const stored = await store.read(KEY);
  if (!stored) return undefined;

  const { botId, token, baseUrl } = Keys.parse(JSON.parse(stored));
  const root = ifTrusted(baseUrl, apiRoot) ?? apiRoot;
  onSecret(token);
  return { botId, token, call: (path, body, options) => request(root, path, { body, token, ...options }) };
}
