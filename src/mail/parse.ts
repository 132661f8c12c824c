// From a mail's bytes to what it says.
import PostalMime, { type Address, type Email } from 'postal-mime';
import type { MailDetails } from '../contracts/linked.ts';
import { messageOf } from '../contracts/problem.ts';
import { mailInUtf8 } from './mime.ts';
import { type Nature, natureOf } from './nature.ts';
import { type Trust, trustIn } from './sender.ts';

/** A plain part this short may only say that the mail is in HTML. */
const STUB_CHARS = 300;
/** More would hold up the whole process. */
const MAX_HTML_CHARS = 2_000_000;

/** For parts with no name, where the type does not spell the extension. */
const EXTENSIONS = new Map([
  ['text/calendar', 'ics'],
  ['text/plain', 'txt'],
  ['message/rfc822', 'eml'],
  ['application/octet-stream', 'bin'],
]);

export interface Party {
  name: string;
  address: string;
}

export interface Attachment {
  name: string;
  content: Uint8Array;
}

export interface Message {
  messageId: string;
  /** The Message-IDs of the mails before it in its thread, oldest first. */
  references: string[];
  date?: Date;
  from: Party;
  replyTo: Party[];
  to: Party[];
  cc: Party[];
  bcc: Party[];
  subject: string;
  trust: Trust;
  nature: Nature;
  text: string;
  attachments: Attachment[];
}

/** What a header holds cannot begin a line of its own, or turn the text around it. */
const oneLine = (text = '') => text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();

const partiesOf = (addresses: Address[] = []): Party[] =>
  addresses
    .flatMap((address) => address.group ?? [address])
    .map(({ name, address }) => ({ name: oneLine(name), address: oneLine(address) }));

const idsIn = (header = ''): string[] => header.match(/<[^<>\s\p{Cc}]{1,900}>/gu) ?? [];

/** The parser turns HTML into text, in linear time, only where it stands beside a plain part. */
async function textOfHtml(whole: string): Promise<string> {
  const bare = whole.replace(/;base64,[\w+/=\s]*/g, '').replace(/<\/?(s|del|strike)(\s[^<>]*)?>/gi, '~~');
  const html = bare.length > MAX_HTML_CHARS ? `${bare.slice(0, MAX_HTML_CHARS)}"><p>[The rest is left out.]` : bare;
  const source = [
    'Content-Type: multipart/mixed; boundary=part\n',
    '--part\nContent-Type: text/plain\n\n ',
    '--part\nContent-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: base64\n',
    Buffer.from(html).toString('base64'),
    '--part--',
  ];
  const { text = '' } = await PostalMime.parse(source.join('\n'));
  // Newsletters pad their preview with characters that show as nothing.
  const lines = text.replace(/[\u00ad\u200b\ufeff]|\u034f|(?<=\s)\u200c/g, '').split('\n');
  const tidy = lines.map((line) => line.replace(/\s+/g, ' ').trim()).join('\n');
  return tidy.replace(/\n{3,}/g, '\n\n').trim();
}

async function textOf({ text = '', html }: Email): Promise<string> {
  const plain = text.trim();
  if (!html || plain.length > STUB_CHARS) return plain;
  const converted = await textOfHtml(html);
  return converted.length > 2 * plain.length ? converted : plain;
}

const takeApart = async (source: Buffer) => PostalMime.parse(await mailInUtf8(source));

/** `source` may be only the start of a mail. One that cannot be taken apart says so in its text. */
export async function parseMessage(source: Buffer, account: MailDetails): Promise<Message> {
  const email = await takeApart(source).catch(async (error: unknown): Promise<Email> => {
    const [head = ''] = source.toString('latin1', 0, 32_000).split(/\r?\n\r?\n/, 1);
    return {
      ...(await takeApart(Buffer.from(head, 'latin1'))),
      text: `[This mail cannot be taken apart: ${messageOf(error)}.]`,
    };
  });
  const [from = { name: '', address: '' }] = partiesOf(email.from && [email.from]);
  const date = new Date(email.date ?? Number.NaN);
  return {
    messageId: idsIn(email.messageId)[0] ?? idsIn(`<${email.messageId ?? ''}>`)[0] ?? '',
    references: [...new Set([...idsIn(email.references), ...idsIn(email.inReplyTo)])],
    date: Number.isNaN(date.getTime()) ? undefined : date,
    from,
    replyTo: partiesOf(email.replyTo),
    to: partiesOf(email.to),
    cc: partiesOf(email.cc),
    bcc: partiesOf(email.bcc),
    subject: oneLine(email.subject),
    trust: trustIn(email.headers, from.address, account),
    nature: natureOf(email),
    text: (await textOf(email)).replace(/(?![\n\t])\p{Cc}/gu, ''),
    attachments: email.attachments.map(({ filename, mimeType, content }) => ({
      name: oneLine(filename ?? `attachment.${EXTENSIONS.get(mimeType) ?? mimeType.split('/')[1] ?? 'bin'}`),
      content: typeof content === 'string' ? Buffer.from(content) : new Uint8Array(content),
    })),
  };
}
