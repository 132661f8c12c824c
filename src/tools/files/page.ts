import { excerpt } from '../../text/markdown.ts';
import { count } from '../../text/wording.ts';
import { lineEndIn } from './edits/line-ends.ts';
import { numbered, PAGE_CHARS } from './text.ts';

export type Page = ReturnType<typeof openPage>;

/** Gathers a range of lines from a stream, and never holds more than a page however long a line is. */
export function openPage(first: number, limit: number, isNumbered = false) {
  let text = '';
  let line = '';
  let lineNumber = 1;
  let lineHasBegun = false;
  let lineEnd: string | undefined;

  /** Returns the page as soon as it is full and more is known to follow. */
  function add(more: string): string | undefined {
    if (!lineEnd?.endsWith('\n')) lineEnd = lineEndIn(more);
    const lines = lineEnd === '\r' ? more.replaceAll('\r', '\n') : more;
    for (const [piece] of lines.matchAll(/[^\n]*\n|[^\n]+/g)) {
      if (lineNumber >= first + limit) return continued();
      if (lineNumber >= first && isNumbered && !lineHasBegun) line = numbered(lineNumber, '');
      if (lineNumber >= first) line += piece.replaceAll('\0', '\uFFFD');
      lineHasBegun = !piece.endsWith('\n');
      if (line.endsWith('\r\n')) line = `${line.slice(0, -2)}\n`;
      if (text.length + line.length > PAGE_CHARS) return text ? continued() : cutLine();
      if (lineHasBegun) continue;

      text += line;
      line = '';
      lineNumber += 1;
    }
    return undefined;
  }

  function finish(): string {
    const lines = lineNumber - (lineHasBegun ? 0 : 1);
    if (lines === 0) return '[The file is empty.]';
    return text + line || `[The file has only ${count(lines, 'line')}.]`;
  }

  function continued(): string {
    return `${text}[Lines ${first}-${lineNumber - 1}. More follows at offset ${lineNumber}.]`;
  }

  function cutLine(): string {
    const start = excerpt(line, 0, PAGE_CHARS);
    const next = lineNumber + 1;
    return `${start}\n[Line ${lineNumber} is cut here; a command can show the rest. The next is at offset ${next}.]`;
  }

  return { add, finish };
}
