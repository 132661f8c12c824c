// The three ways in which a header holds letters beyond ASCII. Here bytes are strings, one to one by Latin-1.

export type ToText = (bytes: Buffer, label?: string) => { text: string; encoding: string };
type ToUtf8 = (bytes: string, label?: string) => Buffer;

/** Those that people write. What servers add, such as the check of the sender, stays as it is. */
const WRITTEN =
  /(?<=^|\n)(?:subject|from|to|cc|bcc|reply-to|content-type|content-disposition)[ \t]*:(?:[^\n]+|\n[ \t])*/gi;

const WORD = /=\?[^?]+\?([bq])\?([^?]*)\?=/gi;
/** A letter may be split between neighbours, but not in ISO-2022, where each word shifts back by itself. */
const WORDS = /=\?([\w.:-]+)(?:\*[\w-]+)?\?[bq]\?[^?]*\?=(?:\s*=\?(?!iso-2022)\1\?[bq]\?[^?]*\?=)*/gi;

const PIECE = /name\*\d*(\*?)=\s*(?:"([^"]*)"|([^;\s]*))/gi;
const FILE_NAME =
  /\b(name|filename)\*(?:0\*)?=\s*"?([\w.:-]*)'[\w-]*'([^;"\s]*)"?((?:;\s*\1\*\d+\*?=\s*(?:"[^"]*"|[^;\s]*))*)/gi;

const byteOf = (_: string, hex: string) => Buffer.from(hex, 'hex').toString('latin1');
const fromPercents = (text: string) => text.replace(/%([\da-f]{2})/gi, byteOf);
const fromQ = (text: string) =>
  text
    .replace(/\r?\n/g, '')
    .replaceAll('_', ' ')
    .replace(/=([\da-f]{2})/gi, byteOf);
const fromB = (text: string) => Buffer.from(text, 'base64').toString('latin1');

/** RFC 2047, as in =?koi8-r?B?5ME=?= */
function wordsInUtf8(header: string, toUtf8: ToUtf8): string {
  return header.replace(WORDS, (words, label: string) => {
    const pieces = [...words.matchAll(WORD)].map(([, form = '', text = '']) => (/b/i.test(form) ? fromB : fromQ)(text));
    return `=?utf-8?b?${toUtf8(pieces.join(''), label).toString('base64')}?=`;
  });
}

/** RFC 2231, as in filename*0*=koi8-r''%E4; filename*1*=%C1 */
function namesInUtf8(header: string, toUtf8: ToUtf8): string {
  return header.replace(FILE_NAME, (_, key: string, label: string, first: string, rest: string) => {
    const more = [...rest.matchAll(PIECE)].map(([, isEncoded, quoted, bare = '']) =>
      isEncoded ? fromPercents(quoted ?? bare) : (quoted ?? bare),
    );
    const name = toUtf8(fromPercents(first) + more.join(''), label);
    return `${key}*=utf-8''${name.toString('hex').replace(/../g, '%$&')}`;
  });
}

export function headInUtf8(head: Buffer, toText: ToText): Buffer {
  const toUtf8: ToUtf8 = (bytes, label) => Buffer.from(toText(Buffer.from(bytes, 'latin1'), label).text);
  const rewritten = head.toString('latin1').replace(WRITTEN, (header) => {
    const named = /^content/i.test(header) ? namesInUtf8(header, toUtf8) : header;
    // What is left are bare bytes.
    return toUtf8(wordsInUtf8(named, toUtf8)).toString('latin1');
  });
  return Buffer.from(rewritten, 'latin1');
}
