/** A stretch of formatting. Neighbouring runs are inside the same one when they hold the same object. */
export type Mark =
  | { kind: 'bold' | 'italic' | 'struck' | 'code' | 'quote' }
  | { kind: 'link'; url: string }
  /** A block of code. It has a `fence` where the Markdown is kept as written. */
  | { kind: 'listing'; language?: string; fence?: string };

/** Outermost first. */
export type Marks = readonly Mark[];

/** Text as the reader sees it. A flat list of runs can be cut anywhere, which a tree of tags cannot. */
export interface Run {
  text: string;
  marks: Marks;
}

/** Messengers take a message of nothing but such characters for empty. */
export const isBlank = (text: string) => !/[^\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]/u.test(text);

export const graphemes = new Intl.Segmenter('en');

export const BOLD: Mark = { kind: 'bold' };
export const ITALIC: Mark = { kind: 'italic' };
export const STRUCK: Mark = { kind: 'struck' };
export const CODE: Mark = { kind: 'code' };
export const QUOTE: Mark = { kind: 'quote' };

export const preformatted = (language?: string): Mark => ({ kind: 'listing', language });

export const link = (url: string): Mark => ({ kind: 'link', url });

const isStyle = (mark: Mark) => mark === BOLD || mark === ITALIC || mark === STRUCK;

/** Adds a mark as far as messengers let them nest: code takes no style and sits in no link, and nothing repeats. */
export function within(marks: Marks, mark: Mark): Marks {
  if (marks.includes(mark)) return marks;
  if (isStyle(mark) || mark === QUOTE) return [...marks, mark];
  if (marks.some(({ kind }) => kind === 'link')) return marks;
  return [...marks.filter((outer) => mark.kind === 'link' || !isStyle(outer)), mark];
}
