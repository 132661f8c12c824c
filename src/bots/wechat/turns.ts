// Each message from a person opens a turn, in which WeChat lets the bot send about ten messages for about a day.
import { z } from 'zod';
import type { BotStore } from '../bot.ts';
import type { Message } from './incoming.ts';

export const MESSAGES_IN_A_TURN = 10;

const Opening = z.object({ messageId: z.string(), contextToken: z.string().optional() });
const Tally = z.object({ messageId: z.string(), sent: z.number(), refusals: z.number(), notBeforeMs: z.number() });

export type Turn = z.infer<typeof Opening> & z.infer<typeof Tally>;

export function openTurn(store: BotStore, { from_user_id, message_id, context_token }: Message): Promise<void> {
  return store.write(`turn/${from_user_id}`, JSON.stringify({ messageId: message_id, contextToken: context_token }));
}

export async function readTurn(store: BotStore, address: string): Promise<Turn> {
  const [opened, counted] = await Promise.all([store.read(`turn/${address}`), store.read(`tally/${address}`)]);
  const opening = opened ? Opening.parse(JSON.parse(opened)) : { messageId: '' };
  const tally = counted ? Tally.parse(JSON.parse(counted)) : undefined;
  return { sent: 0, refusals: 0, notBeforeMs: 0, ...(tally?.messageId === opening.messageId && tally), ...opening };
}

/** The tally is kept apart from the opening, so that a slow send never overwrites a newer turn. */
export function keepTally(store: BotStore, address: string, turn: Turn): Promise<void> {
  return store.write(`tally/${address}`, JSON.stringify(Tally.parse(turn)));
}
