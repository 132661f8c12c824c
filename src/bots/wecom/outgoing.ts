import { buffer } from 'node:stream/consumers';
import type { SendMsgBody, WSClient } from '@wecom/aibot-node-sdk';
import { z } from 'zod';
import type { FileMessage, SendResult, TextMessage } from '../../contracts/channel.ts';
import { INVISIBLE, withoutImages } from '../kit/markdown/images.ts';
import type { Marks } from '../kit/markdown/runs.ts';
import { isPicture } from '../kit/picture.ts';
import { GROUP } from './incoming.ts';

const FLOOD_MS = 60_000;
const FLOOD = [45009, 45033, 846607];
const OUTAGE = [-1, 846609];

/** The SDK rejects with WeCom's own frame. */
const Refusal = z.object({ errcode: z.number(), errmsg: z.string().default('no reason given') });

/** Keeps `<@userid>` and `@all` from mentioning anybody. */
export function defuse(text: string, marks: Marks): string {
  return withoutImages(text, marks).replace(/<(?=@)|@(?=all\b|所有人)/gi, `$&${INVISIBLE}`);
}

async function bodyOf(client: WSClient, message: TextMessage | FileMessage): Promise<SendMsgBody> {
  if ('part' in message) return { msgtype: 'markdown', markdown: { content: message.part.formatted } };
  const { file } = message;
  const type = isPicture(file) ? 'image' : 'file';
  const { media_id } = await client.uploadMedia(await buffer(file.open()), { type, filename: file.name });
  return { msgtype: type, [type]: { media_id } };
}

/** It never answers a callback, since that way closes after a while and with the connection. */
export async function send(client: WSClient, address: string, message: TextMessage | FileMessage): Promise<SendResult> {
  const isGroup = address.startsWith(GROUP);
  try {
    const body = { ...(await bodyOf(client, message)), chat_type: isGroup ? 2 : 1 };
    const { headers } = await client.sendMessage(isGroup ? address.slice(GROUP.length) : address, body);
    return { kind: 'sent', ref: headers.req_id };
  } catch (error) {
    const refusal = Refusal.safeParse(error).data;
    if (!refusal) throw error;
    const cause = `WeCom answered: ${refusal.errmsg} (${refusal.errcode}).`;
    if (FLOOD.includes(refusal.errcode)) return { kind: 'later', cause, afterMs: FLOOD_MS };
    return { kind: OUTAGE.includes(refusal.errcode) ? 'later' : 'refused', cause };
  }
}
