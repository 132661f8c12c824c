// A mail's parser has a decoder of its own, which loses letters and believes any label. So it is given only UTF-8.
import { isAscii, isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { type MimeNode, Splitter, type SplitterChunk } from '@zone-eu/mailsplit';
import PostalMime, { type Email } from 'postal-mime';
import { decoderOf, standardName } from '../system/charsets.ts';
import { declaredInPage, decode, namesEncoding, UTF8 } from '../system/encoding.ts';
import { headInUtf8, type ToText } from './head-text.ts';

/** As the parser's own. */
const LIMITS = { maxChildNodes: 10_000, maxHeadSize: 2 * 2 ** 20 };
const UNKNOWN = '\n[This text names an unknown encoding, so letters may be wrong.]';

/** With the boundary after it. */
interface Part {
  node: MimeNode;
  body: Buffer[];
  after: Buffer[];
}

async function partsOf(source: Buffer): Promise<Part[]> {
  const chunks: AsyncIterable<SplitterChunk> = new Splitter({ ...LIMITS, defaultInlineEmbedded: true }).end(source);
  const parts: Part[] = [];
  for await (const chunk of chunks) {
    if (chunk.type === 'node') parts.push({ node: chunk, body: [], after: [] });
    else parts.at(-1)?.[chunk.type === 'body' ? 'body' : 'after'].push(chunk.value);
  }
  return parts;
}

const isInvitation = ({ contentType }: MimeNode) =>
  contentType === 'text/calendar' || contentType === 'application/ics';

/** What the parser decodes. Other attached files keep their bytes. */
function isText(node: MimeNode): boolean {
  return (
    isInvitation(node) || (node.disposition !== 'attachment' && /^text\/(plain|html)$/.test(node.contentType || ''))
  );
}

/** Bytes that name no encoding are taken to be in that of the mail's other texts. So few mails need a guess, and none two. */
function decoderOfMail(): ToText {
  let usual: string | undefined;
  return (bytes, label) => {
    const isNamed = label !== undefined && namesEncoding(label);
    if (!isNamed && isUtf8(bytes)) return decoderOf(UTF8).decode(bytes);

    const { text, encoding } = decode(bytes, isNamed ? label : usual) ?? { text: '\uFFFD', encoding: UTF8 };
    if (!isNamed || !/utf|2022/i.test(encoding)) usual ??= encoding;
    return text;
  };
}

async function recode(part: Part, toText: ToText): Promise<void> {
  const { node } = part;
  const bytes = await buffer(node.getDecoder().end(Buffer.concat(part.body)));
  const label = node.charset || (node.contentType === 'text/html' ? declaredInPage(bytes) : undefined);
  const remark = label && !standardName(label) && !isInvitation(node) ? UNKNOWN : '';
  const utf8 = Buffer.from(toText(bytes, label) + remark);
  if (utf8.equals(bytes) && (isAscii(bytes) || standardName(label ?? '') === 'utf-8')) return;

  node.setCharset('utf-8');
  part.body = [await buffer(node.getEncoder('base64').end(utf8))];
}

async function inUtf8(source: Buffer): Promise<Buffer> {
  const parts = await partsOf(source);
  const toText = decoderOfMail();
  // Before the headers, whose few bytes would give a worse guess.
  for (const part of parts.filter(({ node }) => isText(node))) {
    await recode(part, toText);
    // Thousands of parts would hold up the whole process.
    await setImmediate();
  }
  return Buffer.concat(
    parts.flatMap(({ node, body, after }) => [headInUtf8(node.getHeaders(), toText), ...body, ...after]),
  );
}

/** `source` may be only the start of a mail. */
export async function takeApart(source: Buffer): Promise<Email> {
  return PostalMime.parse(await inUtf8(source));
}
