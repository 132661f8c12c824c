/** One Telegram entity. Neighbouring runs are inside the same one when they hold the same object. */
export interface Mark {
  kind: 'style' | 'link' | 'code' | 'quote';
  open: string;
  close: string;
  /** What plain text has in place of `close`, so that a link keeps its target. */
  plainClose?: string;
}

/** Outermost first. */
export type Marks = readonly Mark[];

/** Text as the reader sees it. A flat list of runs can be cut anywhere, which a tree of tags cannot. */
export interface Run {
  text: string;
  marks: Marks;
}

export const escapeHtml = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');

/** Telegram takes a message of nothing but such characters for empty. */
export const isBlank = (text: string) => !/[^\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]/u.test(text);

export const graphemes = new Intl.Segmenter('en');

const tag = (kind: Mark['kind'], name: string): Mark => ({ kind, open: `<${name}>`, close: `</${name}>` });

export const BOLD = tag('style', 'b');
export const ITALIC = tag('style', 'i');
export const STRUCK = tag('style', 's');
export const CODE = tag('code', 'code');
export const QUOTE = tag('quote', 'blockquote');

export function preformatted(language?: string): Mark {
  if (!language) return tag('code', 'pre');
  return { kind: 'code', open: `<pre><code class="language-${escapeHtml(language)}">`, close: '</code></pre>' };
}

export function link(url: string): Mark {
  return { kind: 'link', open: `<a href="${escapeHtml(url)}">`, close: '</a>', plainClose: ` (${url})` };
}

/** Adds a mark as far as Telegram lets entities nest: code takes no style and sits in no link, and nothing repeats. */
export function within(marks: Marks, mark: Mark): Marks {
  if (marks.includes(mark)) return marks;
  if (mark.kind === 'style' || mark.kind === 'quote') return [...marks, mark];
  if (marks.some(({ kind }) => kind === 'link')) return marks;
  return [...marks.filter(({ kind }) => mark.kind === 'link' || kind !== 'style'), mark];
}
