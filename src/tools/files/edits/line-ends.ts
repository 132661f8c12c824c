/** A stretch of a text whose line ends are all `\n`, and what is to stand there. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** The first of them. CR alone, as Excel for Mac may save it, counts only with no LF: logs use it to redraw a line. */
export const lineEndIn = (file: string) => (/\r?\n/.exec(file) ?? /\r/.exec(file))?.[0];

/** `lineEnd` is that of the file which the text is from, or is meant for. */
export const withLf = (text: string, lineEnd?: string) => text.replace(lineEnd === '\r' ? /\r\n?/g : /\r\n/g, '\n');

/** The position `length` characters on, where CRLF counts as one. */
function advance(text: string, from: number, length: number): number {
  let position = from;
  for (let step = 0; step < length; step++) position += text.startsWith('\r\n', position) ? 2 : 1;
  return position;
}

/** The splices are in order, and placed in `withLf(original)`. New line ends take the style of the line that they are put in. */
export function spliced(original: string, splices: Splice[]): string {
  let result = '';
  let [cursor, passed, nextLineEnd] = [0, 0, -1];
  let lineEnd = original.includes('\r\n') ? '\r\n' : (lineEndIn(original) ?? '\n');

  for (const { start, end, text } of splices) {
    const from = advance(original, cursor, start - passed);
    if (nextLineEnd < from) {
      nextLineEnd = original.indexOf('\n', from);
      if (nextLineEnd === -1) nextLineEnd = original.length;
      else lineEnd = original[nextLineEnd - 1] === '\r' ? '\r\n' : '\n';
    }
    result += original.slice(cursor, from) + text.replaceAll('\n', lineEnd);
    [cursor, passed] = [advance(original, from, end - start), end];
  }
  return result + original.slice(cursor);
}
