// The terminal's own sixteen colours, so that its theme decides how they look. `styleText` honours NO_COLOR.
import { styleText } from 'node:util';
import type { MarkdownTheme, SelectListTheme } from '@earendil-works/pi-tui';
import highlighter from 'highlight.js/lib/common';

export type Style = (text: string) => string;

const style =
  (format: Parameters<typeof styleText>[0]): Style =>
  (text) =>
    styleText(format, text);

export const unstyled: Style = (text) => text;
export const dim = style('dim');
export const bold = style('bold');
export const accent = style('cyan');
export const good = style('green');
export const bad = style('red');
export const wary = style('yellow');
export const musing = style(['dim', 'italic']);

/** By the highlighter's class. */
const SYNTAX: Partial<Record<string, Style>> = {
  keyword: style('magenta'),
  literal: wary,
  number: wary,
  string: good,
  regexp: good,
  addition: good,
  deletion: bad,
  comment: dim,
  meta: dim,
  title: accent,
  type: accent,
  built_in: accent,
  attr: accent,
  name: accent,
};

const ENTITIES: Partial<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'" };

/** The highlighter gives HTML, made only of spans and escaped text. */
function highlightCode(code: string, language = ''): string[] {
  if (!highlighter.getLanguage(language)) return code.split('\n');
  const styles = [unstyled];
  const painted = highlighter
    .highlight(code, { language })
    .value.replace(/<span class="(?:hljs-)?([^" ]*)[^>]*>|<\/span>|([^<\n]+)/g, (_, kind?: string, text?: string) => {
      const current = styles.at(-1) ?? unstyled;
      if (text) return current(text.replace(/&(#?\w+);/g, (entity, name) => ENTITIES[name] ?? entity));
      if (kind === undefined) styles.pop();
      else styles.push(SYNTAX[kind] ?? current);
      return '';
    });
  return painted.split('\n');
}

export const markdownTheme: MarkdownTheme = {
  heading: bold,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: unstyled,
  codeBlockBorder: dim,
  codeBlockIndent: '',
  highlightCode,
  quote: unstyled,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic: style('italic'),
  strikethrough: style('strikethrough'),
  underline: style('underline'),
};

export const listTheme: SelectListTheme = {
  selectedPrefix: accent,
  selectedText: accent,
  description: dim,
  scrollInfo: dim,
  noMatch: dim,
};
