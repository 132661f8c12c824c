// Models write paths, sums and formulas into prose, where Markdown takes some of their characters for markup.
import type { MarkedOptions, MarkedToken, Token } from 'marked';
import { lexWithin } from './bounded-lexer.ts';
import { FORMULA, isFormula, readable } from './formulas.ts';

const MAX_LENGTH = 100_000;

/** Of the scripts that put spaces between words. In the others, emphasis has to start in the middle of a run. */
const LETTER = String.raw`[\d\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}]`;
/** One who escapes backslashes leaves none like this. */
const BARE_BACKSLASH = String.raw`(?<!\\)\\${LETTER}`;
const IN_WORD = String.raw`[^\s\x60$]{0,100}`;

/** Characters that only look like markup, each with an example. */
const LITERALS = [
  // C:\dir\.git, \\host\share, \d+\.\d+
  String.raw`\\(?![\p{L}\d |\x60])(?:(?<=${BARE_BACKSLASH}${IN_WORD})|(?=${IN_WORD}${BARE_BACKSLASH}))`,
  // C:\.cache, C:\Program Files\_old
  String.raw`\\(?![\p{L}\d |\x60\\])(?<=\b[A-Z]:\\(?:[\w.][\w .()\-]{0,40}\\){0,9})`,
  // __init__
  String.raw`__(?:(?<!\w__)(?=\w{1,60}__(?!\w))|(?!\w)(?<=(?<!\w)__\w{1,60}__))`,
  // pages/_app, _drafts_/a
  String.raw`(?<=[/.\\])_{1,2}(?=${LETTER})|(?<=${LETTER})_{1,2}(?=[/.]${LETTER})`,
  // x**2, but not **A**pple
  String.raw`\*\*(?=${LETTER}|\()(?<=(?:${LETTER}|\))\*\*)(?<!(?<![\w)])\*\*[^\s*][^*\n]{0,80}\*\*)`,
  // src/**/a, **/*.ts
  String.raw`(?<=/)\*\*(?=/)|(?<!\*)\*\*(?=/\*(?!\*))`,
  // a*b, .*$, *.py, test_*, COUNT(*), (int*)p
  String.raw`(?<!\*)\*(?!\*)(?:${[
    String.raw`(?<=(?:${LETTER}|[.)\]])\*)(?=${LETTER}|[(\[$\\])`,
    String.raw`(?=[.)]\w)`,
    String.raw`(?<=(?:[/\\=]|\w[_\-]|["'(]\.)\*)`,
    String.raw`(?<=["'(\[]\*)(?=["')\]])`,
  ].join('|')})`,
  // 138****1234, SELECT o.*, c.*
  String.raw`(?<=\d)\*{3,20}(?=\d)|(?<=\w\.)\*(?=, ?\w{1,60}\.\*)`,
  // >= 18, and > 5 GB in a list
  String.raw`>(?:(?==)|(?= ?\d)(?<=^ {0,20}[\-*+] >))`,
  // A comment, and [ERROR]: refused, which would define a link. Both would be hidden.
  String.raw`<(?=!--)|:(?<=^\[[^\]\n]{1,100}\]:)(?= *(?!https?:|<)\S{1,200}$)`,
].join('|');

const SUSPECT = new RegExp(String.raw`(?<formula>${FORMULA})|(?<literal>${LITERALS})|\\.|\$`, 'gmu');
const SUSPECT_BUT_NO_FORMULA = new RegExp(String.raw`(?<literal>${LITERALS})|\\.|\$`, 'muy');

interface Options extends Pick<MarkedOptions, 'tokenizer'> {
  /** The renderer lays formulas out itself, and has only to be kept from seeing one where there is none. */
  readsTex?: boolean;
}

interface Mend {
  start: number;
  end: number;
  text: string;
}

function mendOf({ 0: written, groups }: RegExpExecArray, { readsTex }: Options): string {
  if (groups?.formula) return readsTex ? written : readable(written);
  if (groups?.literal) return written.replace(/./g, '\\$&');
  if (readsTex && written === '$') return '\\$';
  return readsTex && written === '\\[' ? '[' : written;
}

function* mendsFor(markdown: string, options: Options): Generator<Mend> {
  const suspects = new RegExp(SUSPECT);
  for (let found = suspects.exec(markdown); found; found = suspects.exec(markdown)) {
    if (found.groups?.formula && !isFormula(found[0])) {
      SUSPECT_BUT_NO_FORMULA.lastIndex = found.index;
      found = SUSPECT_BUT_NO_FORMULA.exec(markdown) ?? found;
      suspects.lastIndex = found.index + found[0].length;
    }
    const text = mendOf(found, options);
    if (text !== found[0]) yield { start: found.index, end: suspects.lastIndex, text };
  }
}

function mended(markdown: string, mends: Mend[]): string {
  const pieces = mends.map(({ start, text }, index) => markdown.slice(mends[index - 1]?.end ?? 0, start) + text);
  return pieces.join('') + markdown.slice(mends.at(-1)?.end ?? 0);
}

/** All that is neither code nor an address. */
function proseOf(tokens: Token[]): string {
  const texts = (tokens as MarkedToken[]).map((token) => {
    if (token.type === 'list') return proseOf(token.items);
    if (token.type === 'table') return proseOf([token.header, ...token.rows].flat().flatMap((cell) => cell.tokens));
    if ('autolink' in token && token.autolink) return '';
    if ('tokens' in token && token.tokens) return proseOf(token.tokens);
    return token.type === 'text' ? token.text : '';
  });
  return texts.join('');
}

/**
 * Escapes what is not meant as markup, and writes formulas out. It gives Markdown, so it serves the messengers that
 * render that themselves too. Apply it once.
 */
export function asMeant(markdown: string, options: Options = {}): string {
  const mends = markdown.length > MAX_LENGTH ? [] : [...mendsFor(markdown, options)];
  if (mends.length === 0) return markdown;

  // Only the lexer knows what is code. So it is given the text with a tag in each place, to see where those end up.
  const tags = mends.map((mend) => ({ ...mend, text: `\ue000${mend.start}\ue001` }));
  const tokens = lexWithin(Infinity, mended(markdown, tags), { tokenizer: options.tokenizer });
  const inProse = new Set(proseOf(tokens ?? []).match(/\ue000\d+\ue001/g));
  return mended(
    markdown,
    mends.filter(({ start }) => inProse.has(`\ue000${start}\ue001`)),
  );
}
