// The three ways in which a header holds letters beyond ASCII. Here bytes are strings, one to one by Latin-1.
import { isUtf8 } from 'node:buffer';
import { decode } from '../system/encoding.ts';

/** Those that people write. What servers add, such as the check of the sender, stays as it is. */
const WRITTEN =
  /(?<=^|\n)(?:subject|from|to|cc|bcc|reply-to|content-type|content-disposition)[ \t]*:(?:[^\n]+|\n[ \t])*/gi;

const WORD = /=\?(?<label>[\w.:-]+)(?:\*[\w-]+)?\?(?<form>[bq])\?(?<text>[^?\r\n]*)\?=/gi;
/** A letter may be split between neighbours, but not in ISO-2022, where each word shifts back by itself. */
const WORDS = /=\?([\w.:-]+)[\w*-]*?\?[bq]\?[^?\r\n]*\?=(?:\s*=\?(?!iso-2022)\1\?[bq]\?[^?\r\n]*\?=)*/gi;

const PIECE = /name\*\d*(?<isEncoded>\*?)=\s*(?:"(?<quoted>[^"]*)"|(?<bare>[^;\s]*))/gi;
const FILE_NAME =
  /\b(name|filename)\*(?:0\*)?=\s*("?)([\w.:-]*)'[\w-]*'([^;"\s]*)\2((?:;\s*\1\*\d+\*?=\s*(?:"[^"]*"|[^;\s]*))*)/gi;

const unescaped = (text: string, mark: '=' | '%') =>
  text.replace(new RegExp(`${mark}([\\da-f]{2})`, 'gi'), (_, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );

function toUtf8(bytes: string, label: string | undefined): Buffer {
  return Buffer.from(decode(Buffer.from(bytes, 'latin1'), label)?.text ?? '\uFFFD');
}

/** RFC 2047, as in =?koi8-r?B?5ME=?= */
function wordsInUtf8(words: string, label: string): string {
  const pieces = [...words.matchAll(WORD)].map(({ groups: { form, text = '' } = {} }) =>
    form?.toLowerCase() === 'b'
      ? Buffer.from(text, 'base64').toString('latin1')
      : unescaped(text.replaceAll('_', ' '), '='),
  );
  return `=?utf-8?b?${toUtf8(pieces.join(''), label).toString('base64')}?=`;
}

/** RFC 2231, as in filename*0*=koi8-r''%E4; filename*1*=%C1 */
function nameInUtf8(_: string, key: string, _quote: string, label: string, first: string, rest: string): string {
  const more = [...rest.matchAll(PIECE)].map(({ groups: { isEncoded, quoted, bare = '' } = {} }) =>
    isEncoded ? unescaped(quoted ?? bare, '%') : (quoted ?? bare),
  );
  const name = toUtf8(unescaped(first, '%') + more.join(''), label);
  return `${key}*=utf-8''${name.toString('hex').replace(/../g, '%$&')}`;
}

/** `usual` is the encoding of bare bytes. */
export function headInUtf8(head: Buffer, usual: string | undefined): Buffer {
  const rewritten = head.toString('latin1').replace(WRITTEN, (header) => {
    const named = header.replace(WORDS, wordsInUtf8).replace(FILE_NAME, nameInUtf8);
    return isUtf8(Buffer.from(named, 'latin1')) ? named : toUtf8(named, usual).toString('latin1');
  });
  return Buffer.from(rewritten, 'latin1');
}
