// What a message holds, whoever sent it and wherever.
import type { Message, MessageEntity, MessageOrigin, User } from 'grammy/types';
import type { Attachment } from '../../contracts/channel.ts';
import { markdownOf, piecesOf } from './rich.ts';

/** What people can send and the bot cannot use. Anything else without text or a file is a notice from Telegram. */
const UNUSABLE: [field: keyof Message, name: string][] = [
  ['sticker', 'stickers'],
  ['contact', 'contacts'],
  ['poll', 'polls'],
  ['checklist', 'checklists'],
  ['dice', 'dice'],
  ['game', 'games'],
  ['story', 'stories'],
  ['paid_media', 'paid media'],
];

export function unusableIn(message: Message): string | undefined {
  return message.text ? undefined : UNUSABLE.find(([field]) => message[field])?.[1];
}

export const nameOf = ({ first_name, last_name }: User) => (last_name ? `${first_name} ${last_name}` : first_name);

export function authorAt(origin: MessageOrigin): string {
  switch (origin.type) {
    case 'user':
      return nameOf(origin.sender_user);
    case 'hidden_user':
      return origin.sender_user_name;
    case 'chat':
      return origin.sender_chat.title ?? 'a group';
    case 'channel':
      return origin.chat.title;
    default:
      return 'someone';
  }
}

const entitiesOf = (message: Message) => message.entities ?? message.caption_entities ?? [];

/** The marks that Telegram's apps turn into formatting as they are typed, so that `__init__` comes back as it was. */
const MARKS: Partial<Record<MessageEntity['type'], string>> = { bold: '**', italic: '__', strikethrough: '~~' };

/** What to put into the text, and where. */
function markupOf(entity: MessageEntity, text: string): [at: number, markup: string][] {
  const { type, offset, length } = entity;
  const end = offset + length;
  if (entity.type === 'text_link') return [[end, ` (${entity.url})`]];
  if (type === 'blockquote' || type === 'expandable_blockquote') {
    const breaks = [...text.slice(offset, end - 1).matchAll(/\n/g)].map(({ index }) => offset + index + 1);
    return [offset, ...breaks].map((at) => [at, '> ']);
  }
  const mark = MARKS[type];
  return mark ? [offset, end].map((at) => [at, mark]) : [];
}

/** The text or caption as Markdown, with the target of each link that hides behind words written out after them. */
export function wordsOf(message: Message): string {
  if (message.rich_message) return markdownOf(message.rich_message.blocks);
  const text = message.text ?? message.caption ?? '';
  const markup = entitiesOf(message)
    .flatMap((entity) => markupOf(entity, text))
    .sort(([one], [other]) => one - other);
  const pieces = markup.map(([at, added], index) => text.slice(markup[index - 1]?.[0] ?? 0, at) + added);
  return pieces.join('') + text.slice(markup.at(-1)?.[0] ?? 0);
}

/** Whom it mentions: by username, or by id. */
export function mentionsIn(message: Message): (string | number)[] {
  const words = message.text ?? message.caption ?? '';
  return [...entitiesOf(message), ...piecesOf(message.rich_message)].flatMap((piece): (string | number)[] => {
    if (piece.type === 'text_mention') return [piece.user.id];
    if (piece.type !== 'mention') return [];
    const name = 'username' in piece ? piece.username : words.slice(piece.offset, piece.offset + piece.length);
    return [name.replace('@', '')];
  });
}

export function opensWithCommand(message: Message): boolean {
  if (message.rich_message) return piecesOf(message.rich_message)[1]?.type === 'bot_command';
  return message.entities?.some(({ type, offset }) => type === 'bot_command' && offset === 0) ?? false;
}

/** Its words, or the place that it points to. */
export function textOf(message: Message): string {
  const { location, venue } = message;
  if (!location) return wordsOf(message);
  const named = venue ? `${venue.title}, ${venue.address}, ` : '';
  return `[Location: ${named}latitude ${location.latitude}, longitude ${location.longitude}]`;
}

interface Media {
  file_id: string;
  file_name?: string;
  file_size?: number;
  mime_type?: string;
}

const MEDIA_BLOCKS = ['animation', 'audio', 'document', 'photo', 'video'];

/** A message, or a block of a rich one. */
type Holder = Pick<Message, 'photo' | 'voice' | 'audio' | 'video' | 'video_note' | 'animation' | 'document'>;

export const fileOfExternalReply = ({ external_reply: reply, message_id: id }: Message) =>
  reply && fileIn(reply, `${id}-quoted`);

export function attachmentsOf(message: Message): Attachment[] {
  const id = message.message_id;
  const inBlocks = piecesOf(message.rich_message).flatMap((piece): Holder[] => {
    if (piece.type === 'voice_note') return [{ voice: piece.voice_note }];
    return MEDIA_BLOCKS.includes(piece.type) ? [piece as Holder] : [];
  });
  return [message, ...inBlocks].flatMap((holder, index) => fileIn(holder, index ? `${id}-${index}` : `${id}`) ?? []);
}

function fileIn(holder: Holder, id: string): Attachment | undefined {
  const photo = holder.photo?.toSorted((a, b) => a.width * a.height - b.width * b.height).at(-1);
  const kinds: [media: Media | undefined, name: string, mediaType?: string][] = [
    [photo, `photo-${id}.jpg`, 'image/jpeg'],
    [holder.voice, `voice-${id}.ogg`, 'audio/ogg'],
    [holder.audio, `audio-${id}.mp3`],
    [holder.video ?? holder.video_note ?? holder.animation, `video-${id}.mp4`, 'video/mp4'],
    [holder.document, `file-${id}`],
  ];
  for (const [media, name, mediaType] of kinds) {
    if (!media) continue;
    const { file_id: ref, file_name, mime_type, file_size: sizeBytes } = media;
    const isVoice = media === holder.voice || media === holder.video_note || undefined;
    return { ref, name: file_name || name, mediaType: mime_type ?? mediaType, sizeBytes, isVoice };
  }
  return undefined;
}
