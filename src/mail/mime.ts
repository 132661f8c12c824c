// A mail's parser has a decoder of its own, which loses letters and believes any label. So it is given only UTF-8.
import { isAscii, isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { type MimeNode, Splitter, type SplitterChunk } from '@zone-eu/mailsplit';
import { decoderOf, standardName } from '../system/charsets.ts';
import { declaredInPage, decode, namesEncoding, UTF8 } from '../system/encoding.ts';
import { headInUtf8, type ToText } from './head-text.ts';

/** As the parser's own. */
const LIMITS = { maxChildNodes: 10_000, maxHeadSize: 2 * 2 ** 20 };
const SHIFT_TO_JAPANESE = '\x1b$B';

export interface Part {
  node: MimeNode;
  head: Buffer;
  body: Buffer[];
  /** The boundaries up to the next part. */
  after: Buffer[];
}

type BarePart = Omit<Part, 'head'>;

async function split(source: Buffer, ignoreEmbedded: boolean): Promise<BarePart[]> {
  const splitter = new Splitter({ ...LIMITS, ignoreEmbedded, defaultInlineEmbedded: true });
  const chunks: AsyncIterable<SplitterChunk> = splitter.end(source);
  const parts: BarePart[] = [];
  for await (const chunk of chunks) {
    if (chunk.type === 'node') parts.push({ node: chunk, body: [], after: [] });
    else parts.at(-1)?.[chunk.type === 'body' ? 'body' : 'after'].push(chunk.value);
  }

  const [only] = parts;
  if (parts.length > 1 || !only?.node.multipart || only.after.length === 0) return parts;
  // Its boundary never comes, so all that it holds is text.
  only.node.setContentType('text/plain');
  return split(Buffer.concat([only.node.getHeaders(), ...only.after]), ignoreEmbedded);
}

const isInvitation = ({ contentType }: MimeNode) =>
  contentType === 'text/calendar' || contentType === 'application/ics';

/** What the parser decodes. Other attached files keep their bytes. */
function isText(node: MimeNode): boolean {
  const isShown = node.disposition !== 'attachment' && /^text\/(plain|html)$/.test(node.contentType || '');
  return isShown || isInvitation(node);
}

const decodeAs = (encoding: string, bytes: Buffer) => ({ text: decoderOf(encoding).decode(bytes), encoding });

/** Bytes that name no encoding are taken to be in that of the mail's other texts. So no mail needs many guesses. */
function decoderOfMail(): ToText {
  let usual: string | undefined;
  return (bytes, label) => {
    const isNamed = label !== undefined && namesEncoding(label);
    if (!isNamed && isUtf8(bytes)) return decodeAs(bytes.includes(SHIFT_TO_JAPANESE) ? 'ISO-2022-JP' : UTF8, bytes);

    // It is said to be text, though a NUL would make a file none.
    const decoded = decode(bytes, isNamed ? label : usual) ?? decode(bytes.filter(Boolean)) ?? decodeAs(UTF8, bytes);
    if (!isNamed || !/utf|2022/i.test(decoded.encoding)) usual ??= decoded.encoding;
    return decoded;
  };
}

function remarkOn(label: string | undefined, encoding: string): string {
  const isSure = encoding === label || (encoding === UTF8 && (!label || standardName(label)));
  return isSure ? '' : `\n[This text names no known encoding, and was taken for ${encoding}.]`;
}

async function recode(part: BarePart, toText: ToText): Promise<void> {
  const { node } = part;
  const bytes = await buffer(node.getDecoder().end(Buffer.concat(part.body)));
  const label = node.charset || (node.contentType === 'text/html' ? declaredInPage(bytes) : undefined);
  const { text, encoding } = toText(bytes, label);
  const utf8 = Buffer.from(isInvitation(node) ? text : text + remarkOn(label, encoding));
  if (utf8.equals(bytes) && (isAscii(bytes) || standardName(label ?? '') === 'utf-8')) return;

  node.setCharset('utf-8');
  part.body = [await buffer(node.getEncoder('base64').end(utf8))];
}

/** The mail itself comes first. With `keepsMessages`, a message inside it stays one part, as it is. */
export async function partsInUtf8(source: Buffer, { keepsMessages = false } = {}): Promise<Part[]> {
  const parts = await split(source, keepsMessages);
  const toText = decoderOfMail();
  // Before the headers, whose few bytes would give a worse guess.
  for (const part of parts.filter(({ node }) => isText(node))) {
    await recode(part, toText);
    // Thousands of parts would hold up the whole process.
    await setImmediate();
  }
  return parts.map((part) => ({ ...part, head: headInUtf8(part.node.getHeaders(), toText) }));
}

/** `source` may be only the start of a mail. */
export async function mailInUtf8(source: Buffer): Promise<Buffer> {
  return Buffer.concat((await partsInUtf8(source)).flatMap(({ head, body, after }) => [head, ...body, ...after]));
}
