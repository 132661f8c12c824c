import { isAscii, isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { workspacePath } from '../../sandbox/workspace-path.ts';
import { standardName } from '../../system/charsets.ts';
import { encodingOf, SAMPLE_WORDS, UTF8 } from '../../system/encoding.ts';
import { defineTool, type ToolContext } from '../tool.ts';
import { pattern, present, search, skipClutter } from './searching.ts';

const MAX_OTHER_FILES = 200;
const DOCUMENT_NAME = /\.(pdf|docx|odt|epub|xls[xmb]?|ods|pptx)$/i;

const MATCHING = [
  ...['rg', '--sort=path', '--crlf', '--engine=auto', '--with-filename', '--line-number'],
  ...['--max-columns=400', '--max-columns-preview'],
];

/** A dot matches no byte that is not UTF-8. So this prints each such file's name, a NUL and a line, several times over. */
const NOT_UTF8 = [
  ...['rg', '--with-filename', '--no-line-number', '--null', '--invert-match', '--regexp=^.*$'],
  ...[`--max-count=${SAMPLE_WORDS}`, '--max-columns=400', '--max-columns-preview'],
];

export const grep = defineTool({
  name: 'grep',
  look: { icon: 'search', verb: 'Search for', noun: 'lookup' },
  description: 'Search file contents for a regular expression; (?i) ignores case.',
  effect: 'read',
  input: z.object({
    pattern,
    path: z.string().optional(),
    glob: pattern.optional().describe('Only such files, as in *.py.'),
    context: z.int().min(0).max(20).optional().describe('Lines around each match.'),
    literal: z.boolean().optional(),
    names_only: z.boolean().optional(),
  }),
  subject: ({ pattern, path }) => (path ? `${pattern} in ${path}` : pattern),
  touches: ({ path = '.' }) => ({ paths: [path] }),
  bringsOutside: true,

  async run({ pattern, path = '.', glob, context: around = 0, literal, names_only }, context) {
    const start = workspacePath(path, context.workspace);
    const everywhere = ['--hidden', ...(glob ? [`--glob=${glob}`] : []), ...skipClutter(start), start];
    const matching = [
      ...MATCHING,
      `--context=${around}`,
      ...(literal ? ['--fixed-strings'] : []),
      ...(names_only ? ['--files-with-matches'] : []),
      `--regexp=${pattern}`,
    ];
    let { lines, bytes, complete } = await search(start, [...matching, ...everywhere], context);

    // Ripgrep takes every file for UTF-8, or for UTF-16 by its mark. Others matter once a match may go beyond ASCII.
    const mayDiffer = !isAscii(Buffer.from(pattern)) || /\\[pPxuwWSD]|\[\^|(?<!\\)\./.test(pattern) || !isUtf8(bytes);
    const notes: string[] = [];
    for (const [encoding, files] of mayDiffer ? await otherEncodings(start, everywhere, context) : []) {
      const again = await search(start, [...matching, `--encoding=${standardName(encoding)}`, ...files], context);
      const names = files.map((file) => file.slice('./'.length));
      const isOf = (name: string) => (line: string) =>
        line.startsWith(name) && /^($|[:-]\d)/.test(line.slice(name.length));
      lines = [...lines.filter((line) => !names.some((name) => isOf(name)(line))), ...again.lines];
      complete &&= again.complete;
      const matched = names.filter((name) => again.lines.some(isOf(name)));
      if (matched.length > 0) notes.push(`\n[In ${encoding}: ${matched.slice(0, 10).join(', ')}]`);
    }
    if (lines.length === 0) return `No matches.${await noteOnDocuments(start, everywhere, context)}`;
    return present(lines, complete, 'Narrow the pattern or the path.') + notes.join('');
  },
});

async function noteOnDocuments(start: string, everywhere: string[], context: ToolContext): Promise<string> {
  const { lines } = await search(start, ['rg', '--files', ...everywhere], context);
  const document = lines.find((name) => DOCUMENT_NAME.test(name));
  return document ? `\n[Documents such as ${document} were not searched. read_file gives their text.]` : '';
}

/** The files that are not in UTF-8, by their encoding. */
async function otherEncodings(start: string, everywhere: string[], context: ToolContext) {
  const { bytes } = await search(start, [...NOT_UTF8, ...everywhere], context);
  // Latin-1 maps bytes to characters one to one.
  const found = [...bytes.toString('latin1').matchAll(/^([^\0\n]+)\0([^\n]*\n)/gm)];
  const samples = [...Map.groupBy(found, ([, name = '']) => name)].slice(0, MAX_OTHER_FILES);
  const files = samples.flatMap(([name, lines]) => {
    const [path, sample] = [
      Buffer.from(name, 'latin1'),
      Buffer.from(lines.map(([, , line]) => line).join(''), 'latin1'),
    ];
    const encoding = encodingOf(sample) ?? UTF8;
    return encoding === UTF8 || !isUtf8(path) ? [] : { path: path.toString(), encoding };
  });
  const groups = Map.groupBy(files, ({ encoding }) => encoding);
  return [...groups].map(([encoding, alike]) => [encoding, alike.map(({ path }) => path)] as const);
}
