import type { Part } from '../../../contracts/channel.ts';
import { graphemes, isBlank, type Mark, type Marks, type Run } from './runs.ts';

/** A messenger's markup, and what one message holds. */
export interface Format {
  /** No text of more UTF-16 units than this fits. */
  maxLength: number;
  escape(text: string, marks: Marks): string;
  tags(mark: Mark): [open: string, close: string];
  /** `bytes` is the size of the formatted text, and `entities` the number of marks in it. */
  fits(part: Part & { bytes: number; entities: number }): boolean;
}

/** A part being written. It is never changed, so trying whether more fits costs nothing. */
interface Page extends Part {
  open: Marks;
  bytes: number;
  entities: number;
}

const EMPTY: Page = { formatted: '', plain: '', open: [], bytes: 0, entities: 0 };

/** Fills as few messages as it can, breaking at line ends. Marks that span a break are closed and opened again. */
export function pack(runs: Run[], format: Format): Part[] {
  const parts: Part[] = [];
  let page = EMPTY;
  let hasInk = false;

  function turnPage() {
    const { formatted, plain } = closed(format, page);
    if (hasInk) parts.push({ formatted, plain });
    page = EMPTY;
    hasInk = false;
  }

  function place(line: Run[]) {
    const next = written(format, page, line);
    if (!fits(format, next)) return false;
    page = next;
    hasInk ||= line.some(({ text }) => !isBlank(text));
    return true;
  }

  function placeInPieces({ text, marks: wanted }: Run) {
    // A mark such as a long link may leave no room for any text.
    const marks = fits(format, written(format, EMPTY, [{ text: '&'.repeat(8), marks: wanted }])) ? wanted : [];
    for (let rest = text; rest; ) {
      const length = cutAt(rest, room(format, page, { text: rest, marks }), page === EMPTY);
      if (length > 0) place([{ text: rest.slice(0, length), marks }]);
      rest = rest.slice(length);
      if (rest) turnPage();
    }
  }

  for (const { breaks, line } of linesOf(runs)) {
    if (page !== EMPTY && place([...breaks, ...line])) continue;
    // A line that must be cut anyway starts where the last one ended.
    const fitsAlone = fits(format, written(format, EMPTY, line));
    if (page === EMPTY || fitsAlone || !place(breaks)) turnPage();
    if (!place(line)) line.forEach(placeInPieces);
  }
  turnPage();
  return parts;
}

/** Each line with text on it, and the line breaks before it, which are dropped at the top of a part. */
function* linesOf(runs: Run[]) {
  let breaks: Run[] = [];
  let line: Run[] = [];
  for (const { text: whole, marks } of runs) {
    for (const [text] of whole.toWellFormed().matchAll(/\n+|[^\n]+/g)) {
      const isBreak = text.startsWith('\n');
      if (isBreak && line.length > 0) {
        yield { breaks, line };
        breaks = [];
        line = [];
      }
      (isBreak ? breaks : line).push({ text, marks });
    }
  }
  if (line.length > 0) yield { breaks, line };
}

function written(format: Format, page: Page, runs: Run[]): Page {
  return runs.reduce((sofar, run) => withRun(format, sofar, run), page);
}

function withRun(format: Format, page: Page, { text, marks }: Run): Page {
  let kept = 0;
  while (kept < marks.length && marks[kept] === page.open[kept]) kept++;

  let markup = '';
  let plain = page.plain;
  for (const mark of page.open.slice(kept).reverse()) {
    markup += format.tags(mark)[1];
    if (mark.kind === 'link') plain += ` (${mark.url})`;
  }
  for (const mark of marks.slice(kept)) markup += format.tags(mark)[0];
  markup += format.escape(text, marks);

  return {
    formatted: page.formatted + markup,
    plain: plain + text,
    open: marks,
    bytes: page.bytes + Buffer.byteLength(markup),
    entities: page.entities + marks.length - kept,
  };
}

const closed = (format: Format, page: Page) => withRun(format, page, { text: '', marks: [] });

const fits = (format: Format, page: Page) => format.fits(closed(format, page));

/** How many UTF-16 units of a run the page can still take. */
function room(format: Format, page: Page, { text, marks }: Run) {
  const takes = (length: number) => fits(format, withRun(format, page, { text: text.slice(0, length), marks }));
  let low = 0;
  let high = Math.min(text.length, format.maxLength);
  if (takes(high)) return high;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (takes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Where to cut, at `limit` or before: after a space, else between graphemes. Zero leaves it all for the next part. */
function cutAt(text: string, limit: number, mustAdvance: boolean) {
  if (limit === text.length) return limit;
  const head = text.slice(0, limit + 2);
  const wanted = head.slice(0, limit).lastIndexOf(' ') + 1 || (mustAdvance ? limit : 0);
  const boundary = graphemes.segment(head).containing(wanted)?.index ?? 0;
  if (boundary > 0 || !mustAdvance) return boundary;
  // One grapheme fills a whole message.
  return head.slice(0, limit).isWellFormed() ? limit : limit - 1;
}
