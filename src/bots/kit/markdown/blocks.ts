import type { MarkedToken, Token, Tokens } from 'marked';
import { checkbox, inline } from './inline.ts';
import { builtIn } from './lex.ts';
import { BOLD, type Marks, preformatted, QUOTE, type Run, within } from './runs.ts';
import { table } from './table.ts';

const LANGUAGE = /^[\w#+.-]{1,32}(?=\s|$)/;
const INDENT = '    ';

/** Renders block tokens, with a blank line between two wherever the source has one. */
export function blocks(tokens: Token[], marks: Marks): Run[] {
  const pieces: Run[][] = [];
  let gap = '';
  for (const token of builtIn(tokens)) {
    if (token.type === 'checkbox') continue;
    if (token.type !== 'space') pieces.push([{ text: gap, marks }], block(token, marks));
    if (pieces.length > 0) gap = token.type === 'space' || token.raw.endsWith('\n\n') ? '\n\n' : '\n';
  }
  return pieces.flat();
}

function block(token: MarkedToken, marks: Marks): Run[] {
  switch (token.type) {
    case 'heading':
      return inline(token.tokens, within(marks, BOLD));
    case 'paragraph':
    case 'text':
      return inline(token.tokens ?? [token], marks);
    case 'code':
      return code(token, marks);
    case 'blockquote':
      // Messengers have no quote within a quote.
      if (marks.includes(QUOTE)) return prefixed(blocks(token.tokens, marks), marks, '› ', '› ');
      return blocks(token.tokens, within(marks, QUOTE));
    case 'list':
      return list(token, marks);
    case 'table':
      return table(token, marks);
    case 'hr':
      return [{ text: '──────────', marks }];
    default:
      return [{ text: token.raw, marks }];
  }
}

function code({ text, lang: info = '' }: Tokens.Code, marks: Marks): Run[] {
  const language = LANGUAGE.exec(info)?.[0];
  const listing = { text, marks: within(marks, preformatted(language)) };
  return info === (language ?? '') ? [listing] : [{ text: `${info}\n`, marks }, listing];
}

function list({ items, ordered, start, loose }: Tokens.List, marks: Marks): Run[] {
  // Numbers may be dates, or those of questions. Only a 1 that is written again and again asks to be counted up.
  const written = items.map(({ raw }) => Number.parseInt(raw, 10));
  const isCounted = written.every((number) => number === 1);
  return items.flatMap((item, index) => {
    const number = ordered && `${isCounted ? Number(start) + index : written[index]}.`;
    const sign = item.raw.trimStart().startsWith('+') ? '+' : '•';
    const bullet = [number, item.task && checkbox(item.checked)].filter(Boolean).join(' ') || sign;
    const gap = index === 0 ? [] : [{ text: loose ? '\n\n' : '\n', marks }];
    return [...gap, ...prefixed(blocks(item.tokens, marks), marks, `${bullet} `, INDENT)];
  });
}

/** Puts `first` before the first line and `rest` before the others. Code is left alone, to be copied as written. */
function prefixed(runs: Run[], marks: Marks, first: string, rest: string): Run[] {
  const isListing = (run?: Run) => run?.marks.some(({ kind }) => kind === 'listing');
  const indented = runs.map((run, index) => {
    if (isListing(run) || isListing(runs[index + 1])) return run;
    return { ...run, text: run.text.replace(/\n(?!\n)/g, `\n${rest}`) };
  });
  return [{ text: first, marks }, ...indented];
}
