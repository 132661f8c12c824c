// A mail's parser has a decoder of its own, which loses letters and believes any label. So it is given only UTF-8.
import { buffer } from 'node:stream/consumers';
import { type MimeNode, Splitter, type SplitterChunk } from '@zone-eu/mailsplit';
import PostalMime, { type Email } from 'postal-mime';
import { standardName } from '../system/charsets.ts';
import { declaredInPage, decode, UTF8 } from '../system/encoding.ts';
import { headInUtf8 } from './head-text.ts';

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

/** Attached files keep their bytes, but for invitations, which the parser decodes. */
function isText({ contentType, disposition }: MimeNode): boolean {
  if (contentType === 'text/calendar' || contentType === 'application/ics') return true;
  return disposition !== 'attachment' && (contentType === 'text/plain' || contentType === 'text/html');
}

/** Returns the encoding that it was in, if that is not UTF-8. */
async function recode(part: Part): Promise<string | undefined> {
  const { node } = part;
  const bytes = await buffer(node.getDecoder().end(Buffer.concat(part.body)));
  const label = node.charset || (node.contentType === 'text/html' ? declaredInPage(bytes) : undefined);
  const { text, encoding } = decode(bytes, label) ?? { text: '[This part is no text.]', encoding: UTF8 };
  const remark = label && !standardName(label) && !text.startsWith('BEGIN:') ? UNKNOWN : '';

  node.setCharset('utf-8');
  part.body = [await buffer(node.getEncoder('base64').end(text + remark))];
  return encoding === UTF8 ? undefined : encoding;
}

async function inUtf8(source: Buffer): Promise<Buffer> {
  const parts = await partsOf(source);
  // Bare bytes in a header name no encoding, and are too few for a good guess.
  let usual: string | undefined;
  for (const part of parts.filter(({ node }) => isText(node))) {
    const encoding = await recode(part);
    usual ??= encoding;
  }
  return Buffer.concat(
    parts.flatMap(({ node, body, after }) => [headInUtf8(node.getHeaders(), usual), ...body, ...after]),
  );
}

/** `source` may be only the start of a mail. */
export async function takeApart(source: Buffer): Promise<Email> {
  return PostalMime.parse(await inUtf8(source));
}
