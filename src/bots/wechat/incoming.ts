import { z } from 'zod';
import type { Act, Attachment } from '../../contracts/channel.ts';
import { messageOrCommand } from '../kit/words.ts';
import { Media } from './media.ts';

const FROM_A_PERSON = 1;

const Words = z.object({ text: z.string().optional() }).optional();
const Upload = z
  .object({
    media: Media.optional(),
    /** A picture's key, in hex. It outranks the one in `media`. */
    aeskey: z.string().optional(),
    file_name: z.string().optional(),
    len: z.coerce.number().optional().catch(undefined),
  })
  .optional();

const Item = z.object({
  text_item: Words,
  /** Its text is what WeChat heard. The sound is in a format that nothing else plays. */
  voice_item: Words,
  image_item: Upload,
  file_item: Upload,
  video_item: Upload,
});
type Item = z.infer<typeof Item>;

const Reference = z.object({ title: z.string().optional(), message_item: Item.optional() });

export const Message = z.object({
  message_id: z.string(),
  message_type: z.number(),
  from_user_id: z.string().min(1),
  group_id: z.string().optional(),
  context_token: z.string().optional(),
  item_list: z.array(Item.extend({ ref_msg: Reference.optional() })).default([]),
});
export type Message = z.infer<typeof Message>;

const NAMES = { image_item: 'picture.jpg', file_item: 'file', video_item: 'video.mp4' } as const;

function wordsIn({ text_item, voice_item }: Item): string[] {
  const text = text_item?.text || voice_item?.text;
  return text ? [text] : [];
}

function filesIn(item: Item): Attachment[] {
  return (['image_item', 'file_item', 'video_item'] as const).flatMap((kind) => {
    const { media, aeskey, file_name, len } = item[kind] ?? {};
    if (!media) return [];
    const ref = JSON.stringify({ ...media, ...(aeskey && { aes_key: btoa(aeskey) }) });
    return [{ ref, name: file_name || NAMES[kind], sizeBytes: len }];
  });
}

/** Undefined for the bot's own messages, and for a group's, which a bot has no way to answer. */
export function actOf(botId: string, message: Message): Act | undefined {
  const { message_id, from_user_id: id, item_list: items } = message;
  if (message.message_type !== FROM_A_PERSON || message.group_id) return undefined;
  const origin = { sourceId: `wechat/${botId}/${message_id}`, address: id, sender: { id, name: 'WeChat user' } };

  const reference = items.find(({ ref_msg }) => ref_msg)?.ref_msg;
  const quoted = reference?.message_item ? [reference.message_item] : [];
  const text = items.flatMap(wordsIn).join('\n').trim();
  const attachments = [...items, ...quoted].flatMap(filesIn);
  if (!text && attachments.length === 0) {
    const reason = items.some(({ voice_item }) => voice_item)
      ? 'WeChat could not turn that into text. Please type it.'
      : 'I cannot read that kind of message.';
    return { ...origin, kind: 'declined', reason };
  }

  // Newer versions of WeChat send nothing of what is quoted.
  const quote = reference && {
    author: 'an earlier message',
    text: quoted.flatMap(wordsIn)[0] ?? reference.title ?? '',
  };
  return messageOrCommand({ ...origin, text, attachments, quote });
}
