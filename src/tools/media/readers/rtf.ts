// Pandoc takes every byte of an RTF file for Western. This gives it the same file with its letters in UTF-8.
import { isAscii, isUtf8 } from 'node:buffer';
import { decoderOf, standardName } from '../../../system/charsets.ts';
import { runReader, Unreadable } from './parts/reader.ts';

const WESTERN = 1252;
/** By the number of a font's script. */
const CODE_PAGES: Partial<Record<string, number>> = {
  ...{ 0: WESTERN, 2: WESTERN, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254 },
  ...{ 163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250 },
};

/** The second byte of an Asian letter may be written as plain text, so text and escaped bytes are one token. */
const TOKEN = /\\(?<word>[a-z]+)(?<number>-?\d+)? ?|(?<text>(?:\\'[\da-f]{2}|\\[\\{}]|[^\\{}]+)+)|\\.?|[{}]/gis;

/** Bare data is not shown. And WordPad's lists have their numbers in groups that Pandoc skips by this word. */
const LEFT_OUT = ['bin', 'pntext'];
/** No word of RTF's. It is a Unicode escape with no stand-in. */
const OWN_LETTER = 'letter';

interface Group {
  page: number;
  /** How many bytes follow a Unicode escape, to stand in for it in old programs. */
  standIns: number;
}

const asText = (letters: string) => letters.replace(/[\\{}]/g, '\\$&').replace(/\r\n?|\n/g, '\\line ');

function bytesIn(text: string): Buffer {
  const byteOf = (_: string, hex = '', sign?: string) => sign ?? Buffer.from(hex, 'hex').toString('latin1');
  return Buffer.from(text.replace(/[\r\n]/g, '').replace(/\\'(..)|\\(.)/g, byteOf), 'latin1');
}

function recoded(text: string, page: number, skipped: number): string {
  if (skipped === 0 && !/\\'|[\x80-\xff]/.test(text)) return text;
  const bytes = bytesIn(text).subarray(skipped);
  const encoding = isAscii(bytes) ? 'ascii' : standardName(`cp${page}`);
  if (!encoding) throw new Unreadable(`its code page ${page} is not known. Ask for a copy as DOCX`);
  return asText(decoderOf(encoding).decode(bytes));
}

function* inUtf8(source: string): Generator<string> {
  const usual = Number(/\\ansicpg(\d+)/.exec(source)?.[1]) || WESTERN;
  const fonts = new Map(
    source
      .matchAll(/\\f(\d+)[^;{}]{0,200}?\\fcharset(\d+)/g)
      .map(([, font, script = '']) => [font, CODE_PAGES[script]]),
  );
  const pageOf = (font = /\\deff(\d+)/.exec(source)?.[1]) => fonts.get(font) ?? usual;
  const plain = pageOf();

  const outer: Group[] = [];
  let group: Group = { page: plain, standIns: 1 };
  let skipped = 0;
  for (let found = TOKEN.exec(source); found; found = TOKEN.exec(source)) {
    const [token] = found;
    const { word, number, text } = found.groups ?? {};
    if (token === '{') outer.push(group);
    if (token === '}') group = outer.pop() ?? group;
    if (word === 'plain') group = { ...group, page: plain };
    if (word === 'f' && number) group = { ...group, page: pageOf(number) };
    if (word === 'uc') group = { ...group, standIns: Number(number) };
    if (word === 'bin') TOKEN.lastIndex += Math.max(0, Number(number) || 0);

    if (text) yield recoded(text, group.page, skipped);
    else if (word === 'u' || word === OWN_LETTER) yield asText(String.fromCharCode(Number(number)));
    else if (!word) yield token;
    // With the space, which ends it whatever follows.
    else if (!LEFT_OUT.includes(word)) yield `\\${word}${number ?? ''} `;
    skipped = word === 'u' ? group.standIns : 0;
  }
}

await runReader('an RTF document', (file) => {
  // Scripts that fill in a template leave their own UTF-8 in it.
  const escaped = (unit: string) => `\\${OWN_LETTER}${unit.charCodeAt(0)} `;
  const source = isUtf8(file) ? file.toString().replace(/[\x80-\uffff]/g, escaped) : file.toString('latin1');
  return [...inUtf8(source)].join('');
});
