/** The one place where the bytes of people's files become text, and text becomes those bytes again. */
import { isAscii, isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import type Iconv from 'iconv-lite';
import type Detector from 'jschardet';

export const UTF8 = 'UTF-8';
const WESTERN = 'Windows-1252';

// What people's programs save. Among all that the detector knows, a short text would often fit a museum piece best.
const WIDE = ['utf-16-le', 'utf-16-be'];
const LATIN = ['cp1252', 'cp1250', 'cp1254'];
const LIKELY = [
  ...[...LATIN, 'cp1251', 'cp1253', 'cp1255', 'cp1256', 'cp1257', 'koi8-r', 'cp866'],
  ...['cp874', 'cp932', 'cp949', 'euc-jp', 'gb18030', 'big5'],
];
/** A NUL further in, as in a log that a crash damaged, does not make a file binary. */
const SNIFF_BYTES = 8000;
const MAX_SHARE_OF_NULS = 0.05;
const SAMPLE_BYTES = 16_000;
const CONTEXT_BYTES = 100;

// Most files are UTF-8, and need neither.
const iconv = (): typeof Iconv => createRequire(import.meta.url)('iconv-lite');
const detector = (): typeof Detector => createRequire(import.meta.url)('jschardet');

const guess = (bytes: Uint8Array, among: string[]) =>
  detector().detect(bytes, { detectEncodings: [...among, 'cp1252'] }).encoding;

/** By its words beyond ASCII alone, which a table's numbers would drown. A lone sign such as £ tells of no language. */
function guessByWords(sample: Uint8Array): string | null {
  const found =
    Buffer.from(sample)
      .toString('latin1')
      .match(/[A-Za-z]{0,30}[\x80-\xff][\x40-\x7e\x80-\xff]*/g) ?? [];
  const words = found.filter((word) => word.length > 1).join(' ');
  if (!words) return WESTERN;
  // Latin letters with marks seldom stand three in a row.
  const isOtherScript = /[\x80-\xff]{3}|[\x80-\xff][\x40-\x7e][\x80-\xff]{2}/.test(words);
  const bytes = Buffer.from(words, 'latin1');
  const best = guess(bytes, isOtherScript ? LIKELY : LATIN);
  // Such as ü, which several have in the same place.
  return best && decodeExactly(bytes, best) === decodeExactly(bytes, WESTERN) ? WESTERN : best;
}

/** Also with a few stray bytes. */
function isMostlyUtf8(sample: Uint8Array): boolean {
  const beyondAscii = new TextDecoder().decode(sample, { stream: true }).replace(/\p{ASCII}/gu, '');
  return beyondAscii.length > 4 * (beyondAscii.split('\uFFFD').length - 1);
}

/** A stray NUL, as a database's export may have, leaves text what it is. */
function hasNulsOfNoText(start: Uint8Array): boolean {
  if (!start.includes(0)) return false;
  const odd = new TextDecoder().decode(start, { stream: true }).replace(/[^\0\uFFFD]/g, '');
  return odd.includes('\uFFFD') || odd.length > start.length * MAX_SHARE_OF_NULS;
}

/** The name of the encoding, or undefined for what is no text. */
export function encodingOf(bytes: Uint8Array): string | undefined {
  const hasMark = bytes[0] === 0xff ? bytes[1] === 0xfe : bytes[0] === 0xfe && bytes[1] === 0xff;
  if (hasMark) return bytes[0] === 0xff ? 'UTF-16LE' : 'UTF-16BE';
  if (hasNulsOfNoText(bytes.subarray(0, SNIFF_BYTES))) {
    const order = /^utf-16-(le|be)$/i.exec(guess(bytes.subarray(0, SAMPLE_BYTES), WIDE) ?? '')?.[1];
    return order && `UTF-16${order.toUpperCase()}`;
  }
  if (isUtf8(bytes)) return UTF8;

  const from = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - CONTEXT_BYTES);
  const sample = bytes.subarray(from, from + SAMPLE_BYTES);
  return (!isMostlyUtf8(sample) && guessByWords(sample)) || UTF8;
}

function decoderOf(encoding: string): (bytes?: Uint8Array) => string {
  if (encoding === UTF8) {
    const utf8 = new TextDecoder();
    return (bytes) => utf8.decode(bytes, { stream: bytes !== undefined });
  }
  const other = iconv().getDecoder(encoding);
  return (bytes) => (bytes ? other.write(Buffer.from(bytes)) : (other.end() ?? ''));
}

/** Without a byte-order mark. Undefined for what is no text. */
export function decode(bytes: Uint8Array): { text: string; encoding: string } | undefined {
  const encoding = encodingOf(bytes);
  if (!encoding) return undefined;
  const next = decoderOf(encoding);
  return { text: next(bytes) + next(), encoding };
}

/** For an edit: a byte-order mark stays in the text, so that it is written again. */
export const decodeExactly = (bytes: Buffer, encoding: string) => iconv().decode(bytes, encoding, { stripBOM: false });
export const encode = (text: string, encoding: string) => iconv().encode(text, encoding);

/** Decodes a file of any size. Its encoding is settled at its first bytes that are not ASCII. */
export class StreamDecoder {
  /** Undefined once the file has turned out to be no text, which ends `read`. */
  encoding: string | undefined = UTF8;
  #next: ReturnType<typeof decoderOf> | undefined;

  get isSettled(): boolean {
    return this.#next !== undefined;
  }

  async *read(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
    let held = Buffer.alloc(0);
    let isAtStart = true;
    for await (const chunk of chunks) {
      if (this.#next) {
        yield this.#next(chunk);
        continue;
      }
      held = Buffer.concat([held, chunk]);
      const firstOther = isAscii(held) ? -1 : held.findIndex((byte) => byte > 0x7f);
      if (isAtStart && held.length < SAMPLE_BYTES) continue;
      if (firstOther >= 0 && held.length < firstOther + SAMPLE_BYTES) continue;

      const isPlain = firstOther < 0 && !(isAtStart && held.includes(0));
      yield isPlain ? held.toString() : this.#settle(held, isAtStart);
      if (!this.encoding) return;
      held = Buffer.alloc(0);
      isAtStart = false;
    }
    yield this.#next ? '' : this.#settle(held, isAtStart);
    yield this.#next?.() ?? '';
  }

  #settle(bytes: Buffer, isAtStart: boolean): string {
    this.encoding = encodingOf(isAtStart ? bytes : bytes.filter((byte) => byte !== 0));
    this.#next = this.encoding ? decoderOf(this.encoding) : undefined;
    return this.#next?.(bytes) ?? '';
  }
}

/** What a result says before a file's text, so that a command can open the file rightly. */
export function noteOnEncoding(encoding: string, text = ''): string {
  const sentences = [
    encoding !== UTF8 && `The file is ${encoding.startsWith('UTF') ? '' : 'probably '}in ${encoding}.`,
    text.includes('\uFFFD') && `Bytes that are no letters in ${encoding} show as \uFFFD.`,
  ].filter(Boolean);
  return sentences.length > 0 ? `[${sentences.join(' ')}]\n` : '';
}
