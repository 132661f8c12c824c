/**
 * Replaces each occurrence of `search` and leaves every other byte as it was: a BOM, mixed line ends, bytes that are
 * not UTF-8. Line ends match in either style, and new ones take the style of the line that they are put in.
 */
export function replaceText(file: Buffer, search: string, replace: string): { count: number; after(): Buffer } {
  // Latin-1 maps bytes to characters one to one, so these strings are exact views of the bytes.
  const original = file.toString('latin1');
  const needle = withLf(Buffer.from(search).toString('latin1'));
  const replacement = withLf(Buffer.from(replace).toString('latin1'));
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
    return Buffer.from(result + original.slice(cursor), 'latin1');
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
