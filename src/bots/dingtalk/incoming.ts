import { z } from 'zod';
import type { Act, Attachment } from '../../contracts/channel.ts';
import { messageOrCommand } from '../kit/words.ts';

/** A group's address is this and its conversation's id. A direct chat's is the person's id. */
export const GROUP = 'group:';

const words = z.string().optional().catch(undefined);

/** The pieces of a quoted message have `content` where those of a new one have `text`. */
const Piece = z.object({ text: words, content: words, downloadCode: words });
const Content = Piece.extend({ fileName: words, recognition: words, richText: z.array(Piece).optional() })
  .optional()
  .catch(undefined);

export const RobotMessage = z.object({
  msgId: z.string(),
  msgtype: z.string(),
  robotCode: z.string(),
  conversationId: z.string(),
  conversationType: z.string(),
  conversationTitle: words,
  chatbotUserId: words,
  chatbotCorpId: words,
  senderId: z.string(),
  senderStaffId: words,
  senderCorpId: words,
  senderNick: words,
  sessionWebhook: words,
  sessionWebhookExpiredTime: z.number().default(0),
  text: z
    .object({
      content: words,
      repliedMsg: z.object({ msgType: words, senderId: words, senderNick: words, content: Content }).optional(),
    })
    .optional(),
  content: Content,
});
export type RobotMessage = z.infer<typeof RobotMessage>;

export const FileRef = z.object({ downloadCode: z.string(), robotCode: z.string() });

const NAMES: Record<string, string> = { file: 'file', video: 'video.mp4', audio: 'voice.ogg' };

function read(type: string | undefined, content: RobotMessage['content'], robotCode: string) {
  if (content?.recognition) return { texts: [content.recognition], attachments: [] };

  const pieces = content?.richText ?? (content ? [content] : []);
  const name = content?.fileName ?? NAMES[type ?? ''] ?? 'picture.png';
  return {
    texts: pieces.flatMap((piece) => piece.text ?? piece.content ?? []),
    attachments: pieces.flatMap(({ downloadCode }): Attachment[] =>
      downloadCode ? [{ ref: JSON.stringify({ downloadCode, robotCode }), name, isVoice: type === 'audio' }] : [],
    ),
  };
}

/** A staff id is unique only in its organisation, so an outsider's must not pass for a colleague's. */
function senderOf({ senderId, senderStaffId, senderCorpId, chatbotCorpId, senderNick }: RobotMessage): Act['sender'] {
  const id = (senderCorpId === chatbotCorpId && senderStaffId) || senderId;
  return { id, name: senderNick || id };
}

export function actOf(message: RobotMessage): Act {
  const { msgtype, robotCode } = message;
  const sender = senderOf(message);
  const isGroup = message.conversationType !== '1';
  const origin = {
    sourceId: `dingtalk/${message.msgId}`,
    sender,
    address: isGroup ? GROUP + message.conversationId : sender.id,
    // Of a group's talk, DingTalk passes on only what mentions the bot.
    ...(isGroup && { room: { isGroup, title: message.conversationTitle }, isForBot: true }),
  };

  const own = read(msgtype, message.content ?? { text: message.text?.content }, robotCode);
  // DingTalk takes the mention out of plain text. In rich text it begins a piece.
  const mention = isGroup && msgtype === 'richText' ? own.texts.findIndex((piece) => piece.startsWith('@')) : -1;
  const text = own.texts.map((piece, index) => (index === mention ? piece.replace(/^@\S+/, '') : piece)).join('');

  const replied = message.text?.repliedMsg;
  const quoted = read(replied?.msgType, replied?.content, robotCode);
  const author = replied?.senderId === message.chatbotUserId ? 'the bot' : replied?.senderNick;
  // To quote a file is the only way to show one to a bot in a group.
  const attachments = [...own.attachments, ...quoted.attachments.map((file) => ({ ...file, isVoice: false }))];

  if (!text.trim() && attachments.length === 0 && !replied) {
    const reason = msgtype === 'text' ? 'Write what you want me to do.' : 'I cannot read that kind of message.';
    return { ...origin, kind: 'declined', reason };
  }
  const quote = replied && { author: author ?? 'an earlier message', text: quoted.texts.join('') };
  return messageOrCommand({ ...origin, text: text.trim(), attachments, quote });
}
