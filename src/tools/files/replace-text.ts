import { Problem } from '../../contracts/problem.ts';
import { decodeExactly, encode, UTF8 } from '../../system/encoding.ts';

/** A file as a string from which its very bytes can be had again. */
interface View {
  original: string;
  /** A text as it would stand in `original`. */
  of(text: string): string;
  toBytes(edited: string): Buffer;
}

/** Latin-1 maps bytes to characters one to one, so stray bytes stay as they are. */
function viewOfUtf8(file: Buffer): View {
  return {
    original: file.toString('latin1'),
    of: (text) => Buffer.from(text).toString('latin1'),
    toBytes: (edited) => Buffer.from(edited, 'latin1'),
  };
}

function viewOfOther(file: Buffer, encoding: string): View {
  const original = decodeExactly(file, encoding);
  const fits = (text: string) => decodeExactly(encode(text, encoding), encoding) === text;
  function toBytes(edited: string): Buffer {
    const refusal = (cause: string) => new Problem(`Nothing was changed: the file is in ${encoding}, ${cause}`);
    if (!encode(original, encoding).equals(file))
      throw refusal('but has bytes that an edit would lose. Use a command.');
    const misfit = fits(edited) ? undefined : [...new Set(edited)].find((character) => !fits(character));
    if (misfit) throw refusal(`which has no "${misfit}". Leave that out, or convert the file with iconv.`);
    return encode(edited, encoding);
  }
  return { original, of: (text) => text, toBytes };
}

/**
 * Replaces each occurrence of `search` and leaves every other byte as it was: the encoding, a BOM, mixed line ends. Line
 * ends match in either style, and new ones take the style of the line that they are put in.
 */
export function replaceText(file: Buffer, encoding: string, search: string, replace: string) {
  const { original, of, toBytes } = encoding === UTF8 ? viewOfUtf8(file) : viewOfOther(file, encoding);
  const needle = withLf(of(search));
  const replacement = withLf(of(replace));
  const between = needle === '' ? ['', original] : withLf(original).split(needle);

  function after(): Buffer {
    let result = '';
    let cursor = 0;
    let nextLineEnd = -1;
    let lineEnd = original.includes('\r\n') ? '\r\n' : '\n';

    for (const kept of between.slice(0, -1)) {
      const start = advance(original, cursor, kept.length);
      result += original.slice(cursor, start);
      if (nextLineEnd < start) {
        nextLineEnd = original.indexOf('\n', start);
        if (nextLineEnd === -1) nextLineEnd = original.length;
        else lineEnd = original[nextLineEnd - 1] === '\r' ? '\r\n' : '\n';
      }
      result += replacement.replaceAll('\n', lineEnd);
      cursor = advance(original, start, needle.length);
    }
    return toBytes(result + original.slice(cursor));
  }

  return { count: between.length - 1, after };
}

function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** The position `length` characters on, where CRLF counts as one. */
function advance(text: string, from: number, length: number): number {
  let position = from;
  for (let step = 0; step < length; step++) position += text.startsWith('\r\n', position) ? 2 : 1;
  return position;
}
