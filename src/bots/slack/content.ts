// What a Slack message holds.
import { z } from 'zod';
import type { Attachment } from '../../contracts/channel.ts';

const File = z.object({
  id: z.string(),
  name: z.string().nullish(),
  mimetype: z.string().optional(),
  size: z.number().optional(),
  subtype: z.string().optional(),
  /** It is only a link, as to Google Drive, and the text has that too. */
  is_external: z.boolean().optional(),
});

const Card = z.object({
  is_share: z.boolean().optional(),
  author_name: z.string().optional(),
  text: z.string().optional(),
  fallback: z.string().optional(),
  files: z.array(File).default([]),
});

export const Message = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  subtype: z.string().optional(),
  user: z.string().optional(),
  bot_id: z.string().nullish(),
  parent_user_id: z.string().optional(),
  text: z.string().default(''),
  files: z.array(File).default([]),
  attachments: z.array(Card).default([]),
});
export type Message = z.infer<typeof Message>;

/** A message that has replies names itself as its thread. */
export const threadOf = ({ ts, thread_ts }: Pick<Message, 'ts' | 'thread_ts'>) =>
  thread_ts === ts ? undefined : thread_ts;

export function filesIn({ files }: Pick<Message, 'files'>, areOwn: boolean): Attachment[] {
  return files
    .filter((file) => !file.is_external)
    .map(({ id, name, mimetype, size, subtype }) => ({
      ref: id,
      name: name ?? id,
      mediaType: mimetype,
      sizeBytes: size,
      isVoice: (areOwn && subtype === 'slack_audio') || undefined,
    }));
}

async function readTag(tag: string, nameOf: (userId: string) => Promise<string>): Promise<string> {
  const [, target = '', label] = /^([^|]*)(?:\|(.*))?$/s.exec(tag) ?? [];
  if (target.startsWith('@')) return `@${label || (await nameOf(target.slice(1)))}`;
  if (target.startsWith('#')) return `#${label || target.slice(1)}`;
  if (target.startsWith('!')) return label ?? `@${target.slice(1)}`;
  // Slack makes a link of whatever looks like an address, such as main.py.
  if (!label || target.replace(/^\w+:(\/\/)?/, '') === label || target === label) return label ?? target;
  return `[${label}](${target})`;
}

/** The text as its writer typed it, without the tags and escapes that Slack put in. */
export async function asTyped(text: string, nameOf: (userId: string) => Promise<string>): Promise<string> {
  const pieces = text.split(/<([^<>]+)>/).map((piece, index) => (index % 2 === 1 ? readTag(piece, nameOf) : piece));
  return (await Promise.all(pieces)).join('').replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}
