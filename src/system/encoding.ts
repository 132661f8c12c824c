/** Which encoding people's bytes are in, by what they say of themselves or by a guess. */
import { isAscii, isUtf8 } from 'node:buffer';
import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import sniffEncoding from 'html-encoding-sniffer';
import { decoderOf, standardName } from './charsets.ts';
import { loadDetector } from './detector.cjs';

export const UTF8 = 'UTF-8';

// What people's programs save. Among all that the detector knows, a short text would often fit a museum piece best.
const SAVED_AS = [
  ...['utf-8', 'utf-16', 'cp1250', 'cp1251', 'cp1252', 'cp1253', 'cp1254', 'cp1255', 'cp1256', 'cp1257'],
  ...['cp874', 'cp932', 'cp949', 'euc-jp', 'gb18030', 'big5'],
];
const SAMPLE_BYTES = 16_000;
export const SAMPLE_WORDS = 40;
const WORD_BEYOND_ASCII = /[A-Za-z]{1,30}[\x80-\xff][\x40-\x7e\x80-\xff]*|[\x80-\xff][\x40-\x7e\x80-\xff]+/g;

const LATIN = /^(windows-125[0247]|iso-8859-(1\d|[2-4]))$/;
/** In other scripts, fewer bytes beyond ASCII than this, as in a Chinese name, may be valid UTF-8 by chance. */
const BEYOND_CHANCE = /^(?:[^\x80-\xff]*[\x80-\xff]){16}/;

/** A table's numbers would drown its few words. */
function wordsOf(bytes: Uint8Array): Buffer {
  const from = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 30);
  const sample = Buffer.from(bytes.subarray(from, from + SAMPLE_BYTES)).toString('latin1');
  return Buffer.from(sample.match(WORD_BEYOND_ASCII)?.slice(0, SAMPLE_WORDS).join(' ') ?? '', 'latin1');
}

function guess(bytes: Uint8Array): string | undefined {
  const start = bytes.subarray(0, SAMPLE_BYTES);
  const hasNul = start.includes(0);
  if (!hasNul && isUtf8(bytes)) return UTF8;

  const options = { includeEncodings: SAVED_AS, emptyInputEncoding: 'cp1252' };
  const name = loadDetector().detect(hasNul ? start : wordsOf(bytes), options).encoding;
  // The detector leaves out the byte order of a file that has a mark.
  if (name === 'UTF-16') return bytes[0] === 0xff ? 'UTF-16LE' : 'UTF-16BE';
  return name === 'utf-8' ? UTF8 : (name ?? undefined);
}

/** ASCII is what careless programs call any text. */
export const namesEncoding = (label: string) => standardName(label) !== undefined && !/ascii/i.test(label);

/** Others call UTF-8 by their usual encoding, and a text that is saved anew as UTF-8 keeps its old label. */
function isBelieved(label: string, bytes: Uint8Array): boolean {
  if (!namesEncoding(label) || getBOMEncoding(bytes)) return false;
  const name = standardName(label);
  if (name === 'utf-8' || !isUtf8(bytes)) return true;
  return !LATIN.test(name ?? '') && !BEYOND_CHANCE.test(Buffer.from(bytes).toString('latin1'));
}

/** The name of the encoding, or undefined for what is no text. One that was `declared` takes the place of a guess. */
export function encodingOf(bytes: Uint8Array, declared?: string): string | undefined {
  if (!declared || !isBelieved(declared, bytes)) return guess(bytes);
  return standardName(declared) === 'utf-8' ? UTF8 : declared;
}

/** What an HTML or XML page says of itself. */
export function declaredInPage(bytes: Uint8Array, { xml = false } = {}): string | undefined {
  const hints = { xml, defaultEncoding: '' };
  return sniffEncoding(bytes, hints) || undefined;
}

/** Without a byte-order mark. Undefined for what is no text. */
export function decode(bytes: Uint8Array, declared?: string): { text: string; encoding: string } | undefined {
  const encoding = encodingOf(bytes, declared);
  return encoding ? { text: decoderOf(encoding).decode(bytes), encoding } : undefined;
}

/** Decodes a file of any size. Its encoding is settled at its first bytes that are not ASCII. */
export class StreamDecoder {
  /** Undefined once the file has turned out to be no text, which ends `read`. */
  encoding: string | undefined = UTF8;
  #decoder: ReturnType<typeof decoderOf> | undefined;

  get isSettled(): boolean {
    return this.#decoder !== undefined;
  }

  async *read(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
    let held = Buffer.alloc(0);
    let isAtStart = true;
    for await (const chunk of chunks) {
      if (this.#decoder) {
        yield this.#decoder.decode(chunk, { stream: true });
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
    yield this.#decoder ? '' : this.#settle(held, isAtStart);
    yield this.#decoder?.decode() ?? '';
  }

  #settle(bytes: Buffer, isAtStart: boolean): string {
    this.encoding = encodingOf(isAtStart ? bytes : bytes.filter((byte) => byte !== 0));
    this.#decoder = this.encoding ? decoderOf(this.encoding) : undefined;
    return this.#decoder?.decode(bytes, { stream: true }) ?? '';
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
