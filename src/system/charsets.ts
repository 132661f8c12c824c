/** The one place where people's bytes become text, and text becomes those bytes again, by the web's Encoding Standard. */
// Node's own decoder departs from the standard. It lacks most Korean syllables, for one.
import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';

const CODE_PAGES: Partial<Record<string, string>> = {
  866: 'ibm866',
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
  10000: 'macintosh',
  10007: 'x-mac-cyrillic',
  65001: 'utf-8',
};
const CODE_PAGE = /^(?:x-)?(?:cp|ms|win|windows)[-_]?(\d+)$/i;
const MULTI_BYTE = ['gbk', 'gb18030', 'big5', 'euc-jp', 'iso-2022-jp', 'shift_jis', 'euc-kr'];

/** The standard's name for an encoding, which may be given as a code page of Windows. Undefined if it has none. */
export function standardName(label: string): string | undefined {
  const page = CODE_PAGE.exec(label)?.[1];
  const spelling = page
    ? (CODE_PAGES[page] ?? `windows-${page}`)
    : label.replaceAll('_', '-').replace(/(?<=2022-jp)-\w+$/i, '');
  const name = normalizeEncoding(label) ?? normalizeEncoding(spelling);
  return name && name !== 'replacement' && name !== 'x-user-defined' ? name : undefined;
}

/** It drops a byte-order mark, unless `keepsMark`. */
export function decoderOf(encoding: string, keepsMark = false) {
  return new TextDecoder(standardName(encoding) ?? encoding, { ignoreBOM: keepsMark });
}

/** Undefined if the encoding lacks one of the letters. */
export function encode(text: string, encoding: string): Buffer | undefined {
  const name = standardName(encoding) ?? encoding;
  if (name === 'utf-16le') return Buffer.from(text, 'utf16le');
  if (name === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
  const encoder = MULTI_BYTE.includes(name) ? createMultibyteEncoder(name) : createSinglebyteEncoder(name);
  try {
    return Buffer.from(encoder(text));
  } catch {
    return undefined;
  }
}
