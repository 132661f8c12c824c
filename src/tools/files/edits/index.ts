import { Problem } from '../../../contracts/problem.ts';
import { count } from '../../../text/wording.ts';
import { changedLines, lineAt, linesFrom, nearestLines } from './excerpts.ts';
import { lineEndIn, type Splice, spliced, withLf } from './line-ends.ts';
import { looseMatches } from './loose-match.ts';
import { viewOf } from './view.ts';

const MAX_NAMED_PLACES = 10;

export interface Edit {
  search: string;
  replace: string;
  /** How often `search` must occur, if not once. */
  times?: number;
}

interface Miss {
  cause: string;
  lines?: string;
}

function placesOf(text: string, search: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(search); at >= 0; at = text.indexOf(search, at + search.length)) places.push(at);
  return places;
}

function linesOf(text: string, places: number[]): string {
  return places
    .slice(0, MAX_NAMED_PLACES)
    .map((at) => lineAt(text, at))
    .join(', ');
}

/** Then a replacement's further lines would be indented by too little. */
function beginsInIndentation(text: string, at: number, { search, replace }: Edit): boolean {
  const before = text.slice(text.lastIndexOf('\n', at - 1) + 1, at);
  return at > 0 && /^[ \t]+$/.test(before) && /^[ \t]/.test(search) && replace.includes('\n');
}

/** Where an edit goes in a text, or why it cannot be made. */
function place(text: string, edit: Edit): Splice[] | Miss {
  const { search, replace, times = 1 } = edit;
  if (search === '')
    return text === ''
      ? [{ start: 0, end: 0, text: replace }]
      : { cause: 'search may be empty only when the file is.' };
  const madeAt = (at: number) => ({
    cause: 'This edit seems to be made already.',
    lines: linesFrom(text, lineAt(text, at), replace.split('\n').length),
  });

  const exact = placesOf(text, search);
  const [first] = exact;
  if (first !== undefined && !(exact.length === 1 && beginsInIndentation(text, first, edit))) {
    const inReplacement = search === replace ? [] : placesOf(replace, search);
    const isMade = (at: number) =>
      inReplacement.some((offset) => at >= offset && text.startsWith(replace, at - offset));
    if (exact.every(isMade)) return madeAt(first - (inReplacement[0] ?? 0));
    if (exact.length === times) return exact.map((start) => ({ start, end: start + search.length, text: replace }));
    const advice = 'Include more of the text around it.';
    return {
      cause: `The search text is there ${count(exact.length, 'time')}, not ${times}: at line ${linesOf(text, exact)}. ${advice}`,
    };
  }

  const loose = looseMatches(text, search, replace, MAX_NAMED_PLACES);
  const made = looseMatches(text, replace, replace, MAX_NAMED_PLACES);
  const [match] = loose;
  if (match?.text !== undefined && loose.length === 1 && times === 1) {
    const { start, end, text: restyled } = match;
    const isInside = made.some(
      (other) => other.start <= start && other.end >= end && other.end - other.start > end - start,
    );
    // An edit of indentation alone still matches once it is made, and would move its lines again.
    const isMade = isInside || [replace, restyled].includes(text.slice(start, end));
    return isMade ? madeAt(start) : [{ start, end, text: restyled }];
  }
  if (first !== undefined && times === 1) return [{ start: first, end: first + search.length, text: replace }];
  if (loose.length > 1) {
    const lines = linesOf(
      text,
      loose.map(({ start }) => start),
    );
    return { cause: `The search text is not there as typed. With other spaces or quotes it is at line ${lines}.` };
  }
  if (!match && made[0] && made.length === times) return madeAt(made[0].start);
  return { cause: 'The search text is not there.', lines: nearestLines(text, search) };
}

/**
 * Makes all the edits in turn, or throws a `Problem`. Every other byte stays as it was: the encoding, a BOM, mixed line
 * ends. `changes` shows the changed lines.
 */
export function applyEdits(file: Buffer, encoding: string, edits: Edit[], { showsLines = true } = {}) {
  const { original, of, show, toBytes } = viewOf(file, encoding);
  const mark = /^\uFEFF?/.exec(original)?.[0] ?? '';
  let edited = original.slice(mark.length);
  let replacements = 0;
  const lineEnd = lineEndIn(original);
  const asLf = (text: string) => withLf(text, lineEnd);
  for (const [index, { search, replace, times }] of edits.entries()) {
    const splices = place(asLf(edited), { search: asLf(of(search)), replace: asLf(of(replace)), times });
    if ('cause' in splices) {
      const which = edits.length > 1 ? `, because of edit ${index + 1}` : '';
      const lines = showsLines && splices.lines ? ` The nearest lines are:\n${show(splices.lines)}` : '';
      throw new Problem(`Nothing was changed${which}. ${splices.cause}${lines}`);
    }
    edited = spliced(edited, splices);
    replacements += splices.length;
  }
  const changes = show(changedLines(asLf(original.slice(mark.length)), asLf(edited)));
  return { bytes: toBytes(mark + edited), replacements, changes };
}
