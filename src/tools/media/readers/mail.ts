// A saved message, or a mailbox of them, with the names of what is attached.
import type { Address, Attachment } from 'postal-mime';
import { takeApart } from '../../../mail/mime.ts';
import { toMarkdown } from './parts/markdown.ts';
import { runReader } from './parts/reader.ts';

const LOST = '\n[It does not name its encoding rightly, so letters are lost. A command can decode it.]';

function named(addresses: (Address | undefined)[] = []): string {
  const parties = addresses.flatMap((address) => address?.group ?? address ?? []);
  return parties.map(({ name, address }) => (name && address ? `${name} <${address}>` : name || address)).join(', ');
}

/** Mail is laid out in nested tables, which as grids would drown its words. Each row becomes a line. */
function withoutTables(html: string): string {
  return html
    .replace(/<\/t[dh]\s*>(?=\s*<t[dh]\b)/gi, ' · $&')
    .replace(/<(\/?)t[dh]\b/gi, '<$1span')
    .replace(/<(\/?)t(able|r|head|body|foot)\b/gi, '<$1div');
}

async function attached({ filename, mimeType, content }: Attachment): Promise<string[]> {
  const bytes = typeof content === 'string' ? Buffer.from(content) : Buffer.from(new Uint8Array(content));
  if (mimeType === 'message/rfc822') return ['[An attached message follows.]', ...(await sectionsOf(bytes))];
  return [
    `[Attached, and left out: ${filename ?? mimeType}, ${bytes.length} bytes. Python's email module can save it.]`,
  ];
}

async function sectionsOf(source: Buffer): Promise<string[]> {
  const { from, to, cc, subject, headers, html, text = '', attachments } = await takeApart(source);
  const date = headers.find(({ key }) => key === 'date')?.value;
  const head = Object.entries({ From: named([from]), To: named(to), Cc: named(cc), Date: date, Subject: subject });
  // The plain form is often a stub.
  const body = (html && toMarkdown(withoutTables(html))) || text.trim();
  return [
    head.flatMap(([name, value]) => (value ? `${name}: ${value}` : [])).join('\n'),
    body.includes('\uFFFD') ? body + LOST : body,
    ...(await Promise.all(attachments.map(attached))).flat(),
  ];
}

async function* messagesIn(file: Buffer): AsyncGenerator<string[]> {
  const [start = '', ...messages] = file
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
    .split(/(?:^|\n)From [^\n]*\n/);
  if (start) return yield sectionsOf(Buffer.from(file));
  for (const [index, message] of messages.entries()) {
    const source = Buffer.from(message.replace(/(?<=\n)>(?=>*From )/g, ''), 'latin1');
    yield [`## Message ${index + 1}`, ...(await sectionsOf(source))];
  }
}

await runReader('a saved message', async (file) => {
  const sections = (await Array.fromAsync(messagesIn(file))).flat();
  return sections.filter(Boolean).join('\n\n');
});
