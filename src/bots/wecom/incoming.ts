import { z } from 'zod';
import type { Act, Attachment } from '../../contracts/channel.ts';
import { messageOrCommand } from '../kit/words.ts';

/** A group's address is this and its id. A direct chat's is the person's id. */
export const GROUP = 'group:';

export const FileRef = z.object({ url: z.string(), aeskey: z.string().optional() });

const Words = z.object({ content: z.string().default('') }).optional();
const Piece = z.object({
  text: Words,
  /** WeCom sends what it heard, and no sound. */
  voice: Words,
  image: FileRef.optional(),
  file: FileRef.optional(),
  video: FileRef.optional(),
});
const Content = Piece.extend({ mixed: z.object({ msg_item: z.array(Piece) }).optional() });

export const Callback = Content.extend({
  msgid: z.string(),
  chattype: z.string(),
  chatid: z.string().optional(),
  from: z.object({ userid: z.string() }),
  quote: Content.optional().catch(undefined),
});

/** Only the download tells a file's real name. */
const NAMES = { image: 'picture.jpg', file: 'file', video: 'video.mp4' } as const;

function read(content: z.infer<typeof Content>) {
  const pieces = content.mixed?.msg_item ?? [content];
  const filesIn = (piece: z.infer<typeof Piece>) =>
    (['image', 'file', 'video'] as const).flatMap((kind): Attachment[] =>
      piece[kind] ? [{ ref: JSON.stringify(piece[kind]), name: NAMES[kind] }] : [],
    );
  return {
    text: pieces.flatMap(({ text, voice }) => (text ?? voice)?.content || []).join('\n'),
    attachments: pieces.flatMap(filesIn),
  };
}

/** WeCom neither marks the mention nor tells the bot its name. It is taken to be the first word, or else the last. */
function withoutMention(text: string): string {
  return text.replace(text.startsWith('@') ? /^@\S+/ : /\s@\S+$/, '').trim();
}

export function actOf(callback: z.infer<typeof Callback>): Act {
  const { userid } = callback.from;
  const isGroup = callback.chattype !== 'single';
  const origin = {
    sourceId: `wecom/${callback.msgid}`,
    sender: { id: userid, name: userid },
    address: isGroup ? GROUP + callback.chatid : userid,
    // Of a group's talk, WeCom passes on only what mentions the bot.
    ...(isGroup && { room: { isGroup }, isForBot: true }),
  };

  const own = read(callback);
  const quoted = callback.quote && read(callback.quote);
  const text = isGroup ? withoutMention(own.text.trim()) : own.text.trim();
  const attachments = [...own.attachments, ...(quoted?.attachments ?? [])];
  if (!text && attachments.length === 0 && !quoted) {
    const reason = callback.text ? 'Write what you want me to do.' : 'I cannot read that kind of message.';
    return { ...origin, kind: 'declined', reason };
  }
  const quote = quoted && { author: 'an earlier message', text: quoted.text };
  return messageOrCommand({ ...origin, text, attachments, quote });
}
