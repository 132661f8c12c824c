import type { Part } from '../../../contracts/channel.ts';
import { escapeHtml, graphemes, isBlank, type Marks, type Run } from './runs.ts';

/** Telegram counts code points, so counting UTF-16 units errs on the safe side. */
const MAX_LENGTH = 4096;
const MAX_BYTES = 32_768;
/** Telegram silently drops the formatting past this many. */
const MAX_ENTITIES = 100;

/** A part being written. It is never changed, so trying whether more fits costs nothing. */
interface Page extends Part {
  open: Marks;
  bytes: number;
  entities: number;
}

const EMPTY: Page = { formatted: '', plain: '', open: [], bytes: 0, entities: 0 };

/** Fills as few messages as it can, breaking at line ends. Marks that span a break are closed and opened again. */
export function pack(runs: Run[]): Part[] {
  const parts: Part[] = [];
  let page = EMPTY;
  let hasInk = false;

  function turnPage() {
    const { formatted, plain } = closed(page);
    if (hasInk) parts.push({ formatted, plain });
    page = EMPTY;
    hasInk = false;
  }

  function place(line: Run[]) {
    const next = line.reduce(written, page);
    if (!fits(next)) return false;
    page = next;
    hasInk ||= line.some(({ text }) => !isBlank(text));
    return true;
  }

  function placeInPieces({ text, marks }: Run) {
    for (let rest = text; rest; ) {
      const length = cutAt(rest, room(page, { text: rest, marks }), page === EMPTY);
      if (length > 0) place([{ text: rest.slice(0, length), marks }]);
      rest = rest.slice(length);
      if (rest) turnPage();
    }
  }

  for (const { breaks, line } of linesOf(runs)) {
    if (page !== EMPTY && place([...breaks, ...line])) continue;
    // A line that must be cut anyway starts where the last one ended.
    const fitsAlone = fits(line.reduce(written, EMPTY));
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

function written(page: Page, { text, marks }: Run): Page {
  let kept = 0;
  while (kept < marks.length && marks[kept] === page.open[kept]) kept++;

  let markup = '';
  let plain = page.plain;
  for (const mark of page.open.slice(kept).reverse()) {
    markup += mark.close;
    plain += mark.plainClose ?? '';
  }
  for (const mark of marks.slice(kept)) markup += mark.open;
  markup += escapeHtml(text);

  return {
    formatted: page.formatted + markup,
    plain: plain + text,
    open: marks,
    bytes: page.bytes + Buffer.byteLength(markup),
    entities: page.entities + marks.length - kept,
  };
}

const closed = (page: Page) => written(page, { text: '', marks: [] });

function fits(page: Page) {
  const { plain, bytes, entities } = closed(page);
  return plain.length <= MAX_LENGTH && bytes <= MAX_BYTES && entities <= MAX_ENTITIES;
}

/** How many UTF-16 units of a run the page can still take. */
function room(page: Page, { text, marks }: Run) {
  const takes = (length: number) => fits(written(page, { text: text.slice(0, length), marks }));
  let low = 0;
  let high = Math.min(text.length, MAX_LENGTH);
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
