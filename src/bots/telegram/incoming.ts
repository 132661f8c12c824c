import type { Chat, Message, Update, User } from 'grammy/types';
import type { Act, Attachment } from '../../contracts/channel.ts';

export const UPDATE_KINDS = ['message', 'callback_query'] as const;

const MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024;

/** What people can send and the bot cannot use. Anything else without text or a file is a notice from Telegram. */
const UNUSABLE: [field: keyof Message, name: string][] = [
  ['sticker', 'stickers'],
  ['location', 'locations'],
  ['contact', 'contacts'],
  ['poll', 'polls'],
  ['checklist', 'checklists'],
  ['dice', 'dice'],
  ['game', 'games'],
  ['story', 'stories'],
  ['paid_media', 'paid media'],
  ['rich_message', 'rich messages'],
];

export interface Bot {
  id: string;
  username(): Promise<string>;
}

export const chatOf = (update: Update) => (update.message ?? update.callback_query?.message)?.chat;

const addressOf = (chat?: Chat) => (chat?.type === 'private' ? String(chat.id) : undefined);

/** The update in the inbox's terms, or undefined if it is none of the bot's business. */
export async function toIncoming(update: Update, bot: Bot): Promise<Act | undefined> {
  const { message, callback_query: query } = update;
  const address = addressOf(chatOf(update));
  const from = (message ?? query)?.from;
  if (!address || !from) return undefined;

  const origin = { sourceId: `telegram:${bot.id}:${update.update_id}`, address, sender: senderOf(from) };
  if (query?.data && query.message) {
    return { ...origin, kind: 'press', data: query.data, messageRef: String(query.message.message_id) };
  }
  if (!message) return undefined;

  const command = commandOf(message);
  if (command) {
    const { name, argument, addressee } = command;
    if (addressee && addressee.toLowerCase() !== (await bot.username()).toLowerCase()) return undefined;
    return { ...origin, kind: 'command', name, argument };
  }

  const attachment = attachmentOf(message);
  const reason = reasonToDecline(message, attachment);
  if (reason) return { ...origin, kind: 'declined', reason };

  const text = textOf(message);
  if (!text && !attachment) return undefined;
  return { ...origin, kind: 'message', text, attachments: attachment ? [attachment] : [] };
}

function senderOf({ id, first_name, last_name }: User) {
  return { id: String(id), name: last_name ? `${first_name} ${last_name}` : first_name };
}

function commandOf({ text = '', entities = [], forward_origin }: Message) {
  // A forwarded command is somebody else's words.
  if (forward_origin || !entities.some(({ type, offset }) => type === 'bot_command' && offset === 0)) return undefined;
  const [, name, addressee, argument = ''] = /^\/(\w+)(?:@(\w+))?(\s.*)?$/s.exec(text) ?? [];
  return name ? { name: name.toLowerCase(), addressee, argument: argument.trim() } : undefined;
}

/** The text or caption, with the target of each link that hides behind words written out after them. */
function textOf(message: Message) {
  let text = message.text ?? message.caption ?? '';
  for (const entity of (message.entities ?? message.caption_entities ?? []).toReversed()) {
    if (entity.type !== 'text_link') continue;
    const end = entity.offset + entity.length;
    text = `${text.slice(0, end)} (${entity.url})${text.slice(end)}`;
  }
  return text;
}

interface Media {
  file_id: string;
  file_name?: string;
  file_size?: number;
  mime_type?: string;
}

function attachmentOf(message: Message): Attachment | undefined {
  const id = message.message_id;
  const photo = message.photo?.toSorted((a, b) => a.width * a.height - b.width * b.height).at(-1);
  const kinds: [media: Media | undefined, name: string, mediaType?: string][] = [
    [photo, `photo-${id}.jpg`, 'image/jpeg'],
    [message.voice, `voice-${id}.ogg`, 'audio/ogg'],
    [message.audio, `audio-${id}.mp3`],
    [message.video ?? message.video_note ?? message.animation, `video-${id}.mp4`, 'video/mp4'],
    [message.document, `file-${id}`],
  ];
  for (const [media, name, mediaType] of kinds) {
    if (!media) continue;
    const { file_id: ref, file_name, mime_type, file_size: sizeBytes } = media;
    const isVoice = media === message.voice || media === message.video_note || undefined;
    return { ref, name: file_name || name, mediaType: mime_type ?? mediaType, sizeBytes, isVoice };
  }
  return undefined;
}

function reasonToDecline(message: Message, attachment?: Attachment) {
  if (attachment) {
    const { name, sizeBytes = 0 } = attachment;
    if (sizeBytes <= MAX_DOWNLOAD_BYTES) return undefined;
    const fix = 'Send a link to it, or split or compress it.';
    return `${name} is ${megabytes(sizeBytes)}, and Telegram lets bots fetch at most 20 MB. ${fix}`;
  }
  const unusable = !message.text && UNUSABLE.find(([field]) => message[field])?.[1];
  return unusable ? `I cannot read ${unusable}. Send text, a file, a photo, audio or video.` : undefined;
}

/** Rounded up, so that a file just past a limit does not read as within it. */
export const megabytes = (bytes: number) => `${Math.ceil((bytes / 1024 / 1024) * 10) / 10} MB`;
