// A saved message, or a mailbox of them, in the order in which a mail program shows it.
import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import PostalMime, { decodeWords } from 'postal-mime';
import { type Part, partsInUtf8 } from '../../../mail/mime.ts';
import { decoderOf } from '../../../system/charsets.ts';
import { mailToMarkdown } from './parts/markdown.ts';
import { runReader } from './parts/reader.ts';

const HEADERS = ['From', 'To', 'Cc', 'Date', 'Subject'];
const LOST = '\n[It does not name its encoding rightly, so letters are lost. A command can decode it.]';

interface Section {
  text: string;
  isAttached?: boolean;
}

async function headOf({ head }: Part): Promise<string> {
  const { headers } = await PostalMime.parse(head);
  const lines = HEADERS.flatMap((name) =>
    headers
      .filter(({ key, value }) => value && key === name.toLowerCase())
      .map(({ value }) => `${name}: ${decodeWords(value).replace(/\s+/g, ' ')}`),
  );
  return lines.join('\n');
}

async function contentOf({ head, body }: Part): Promise<Section> {
  const email = await PostalMime.parse(Buffer.concat([head, ...body]), { forceRfc822Attachments: true });
  const [file] = email.attachments;
  if (!file) {
    const text = email.html ? mailToMarkdown(email.html) : (email.text ?? '').trim();
    return { text: text.includes('\uFFFD') ? text + LOST : text };
  }

  const { filename, mimeType, content } = file;
  const bytes = Buffer.from(typeof content === 'string' ? content : new Uint8Array(content));
  const text =
    mimeType === 'message/rfc822'
      ? `[An attached message follows.]\n\n${await textOf(bytes)}`
      : `[Attached, and left out: ${filename ?? mimeType}, ${bytes.length} bytes. Python's email module can save it.]`;
  return { text, isAttached: true };
}

/** The last form is the richest, and the plain one is often a stub. An invitation may stand beside them. */
function chooseAmong(forms: Section[][]): Section[] {
  const hasText = (form: Section[]) => form.some(({ text, isAttached }) => text && !isAttached);
  const chosen = forms.findLast(hasText);
  return forms.flatMap((form) => (form === chosen ? form : form.filter(({ isAttached }) => isAttached)));
}

async function textOf(source: Buffer): Promise<string> {
  const parts = await partsInUtf8(source, { keepsMessages: true });
  const within = Map.groupBy(parts, ({ node }) => node.parentNode);

  async function shownBy(part: Part): Promise<Section[]> {
    if (!part.node.multipart) return [await contentOf(part)];
    const inner = await Array.fromAsync(within.get(part.node) ?? [], shownBy);
    return part.node.multipart === 'alternative' ? chooseAmong(inner) : inner.flat();
  }

  const [mail] = parts;
  const texts = mail ? [await headOf(mail), ...(await shownBy(mail)).map(({ text }) => text)] : [];
  return texts.filter(Boolean).join('\n\n');
}

await runReader('a saved message', async (file) => {
  // An editor has saved it anew.
  const marked = getBOMEncoding(file);
  const source = marked ? Buffer.from(decoderOf(marked).decode(file)) : file;
  // Latin-1 maps bytes to characters one to one.
  const whole = source.toString('latin1');
  if (!whole.startsWith('From ')) return textOf(source);

  const messages = whole.split(/(?:^|\n)From [^\n]*\n(?=[\w-]+:)/).filter(Boolean);
  const texts = await Array.fromAsync(messages, async (message, index) => {
    const unescaped = Buffer.from(message.replace(/(?<=\n)>(?=>*From )/g, ''), 'latin1');
    return `## Message ${index + 1}\n\n${await textOf(unescaped)}`;
  });
  return texts.join('\n\n');
});
