// LaTeX as lines of Unicode, which every screen can show.
// The package's index would bring a terminal's code into the web app.
import { renderLatex } from '@earendil-works/pi-tui/dist/latex.js';
import { codeSpan, plain } from './markdown.ts';

/**
 * With no backtick and no blank line, so it never reaches into code, and with no other opening, so no stretch is read
 * from many. The bound keeps the renderer's recursion shallow.
 */
const BODY = String.raw`(?:(?!(?<!\\)\\[(\[])[^\x60\n]|\n(?!\s{0,20}\n)){1,1000}?`;

/** What may be a formula. As in Pandoc, single dollars hug theirs, which those of "$5 and $10" do not. */
export const FORMULA = [
  String.raw`(?<![\w$])\$\$(?!\$)${BODY}\$\$(?![\w$])`,
  String.raw`(?<![\w$])\$(?![\s$])(?:[^\x60\n$\\]|\\.){1,300}(?<!\s)\$(?![\w$\x7b(])`,
  // Not the groups of sed and grep, as in s/\(a\)\(b\)/.
  String.raw`(?<![/^]|\\\))\\\(${BODY}\\\)`,
  String.raw`\\\[${BODY}\\\]`,
].join('|');

/** A ragged matrix is padded to the square of its size. */
const MAX_CHARS = 4000;

const TEX = /(?<!\\)\\[a-z]|[\w)}]\^[\w{(-]|\w_\{/i;
const PROSE = /\p{L}{3}(?!\()|^\d[^-+*=<>\s]*\s[^-+*=<>]*$|[^\s!-~]|[-+*/=,:("']$/u;
const SYMBOLS = /^\S+$|[-+=<>_(,]/;

const GROUP = String.raw`\{(?:[^{}]|\{[^{}]*\})*\}`;
/** Written on one line, 2½ would read as 21/2, and ½x as 1/2x. */
const NEEDS_SPACE = new RegExp(
  String.raw`\w(?=\s*\\[dt]?frac)(?<!\\[a-z]+)|\}(?=\s*(?:[\w(]|\\(?!right|end)[a-z]))(?<=\\(?:[dt]?frac${GROUP}|sqrt)${GROUP})`,
  'g',
);

/** The renderer takes 2gh for one term, and would write √2gh. */
const ROOT_OF_PRODUCT = /\\sqrt\{(?![\d.]+\}|\\?[a-z]\}|\\[a-z]+\})([\w. \\]{2,60})\}/gi;

function texIn(written: string): string {
  const marks = /^\$[^$]/.test(written) ? 1 : 2;
  return written.slice(marks, -marks);
}

/** Dollars are also money and variables, and brackets are also escaped. */
export function isFormula(written: string): boolean {
  const tex = texIn(written);
  if (TEX.test(tex)) return true;
  if (written.startsWith('\\[') && !/^\n|^ [^"$]+=.+ $/.test(tex)) return false;
  return (!written.startsWith('$') && /^\s/.test(tex)) || (!PROSE.test(tex.trim()) && SYMBOLS.test(tex.trim()));
}

/** As Markdown. What the renderer does not know stays as it is written. */
export function readable(written: string): string {
  const tex = texIn(written).replace(/\n *>/g, '\n');
  const spaced = tex.replace(NEEDS_SPACE, '$&\\,');
  const text = renderLatex(spaced.replace(ROOT_OF_PRODUCT, '√($1)').replace(/\^(\\circ\b|\{\\circ\})/g, '°'));
  if (!text || text.length > MAX_CHARS) return plain(written.replace(/\s*\n[\s>]*/g, ' '));
  if (!text.includes('\n')) return plain(text);
  // The rows of a matrix line up only as code.
  return text.replaceAll(' ', '\u00a0').split('\n').map(codeSpan).join('\n');
}
