import { Readable } from 'node:stream';
import { z } from 'zod';
import { SandboxError, type Workspace } from '../../sandbox/sandbox.ts';
import { readUpTo } from '../../system/bytes.ts';
import { encodingOf, noteOnEncoding } from '../../system/encoding.ts';
import { count } from '../../text/wording.ts';
import { defineTool, failure } from '../tool.ts';
import { applyEdits } from './edits/index.ts';
import { lineEndIn, withLf } from './edits/line-ends.ts';
import { notText } from './text.ts';

const MAX_EDIT_MB = 10;

/** Undefined if there is no such file, or no line end at its start. */
async function lineEndOf(path: string, workspace: Workspace): Promise<string | undefined> {
  try {
    for await (const start of workspace.read(path)) return lineEndIn(Buffer.from(start).toString('latin1'));
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
  }
  return undefined;
}

export const writeFile = defineTool({
  name: 'write_file',
  look: { icon: 'file', verb: 'Write', noun: 'edit', shownAs: 'diff' },
  description: 'Create or replace a file, and any missing folders.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ path: z.string(), content: z.string() }),
  subject: ({ path }) => path,
  touches: ({ path }) => ({ paths: [path] }),
  edit: ({ content }) => ({ before: '', after: content }),

  async run({ path, content: given }, { workspace, signal }) {
    const lineEnd = given.includes('\n') && (await lineEndOf(path, workspace));
    const content = lineEnd ? withLf(given).replaceAll('\n', lineEnd) : given;
    // An attempt that was given up on must not overwrite what came after it.
    async function* whileWanted() {
      yield Buffer.from(content);
      signal.throwIfAborted();
    }
    await workspace.write(path, whileWanted());
    return `Wrote ${count(Buffer.byteLength(content), 'byte')} to ${path}${content === given ? '' : ', with the line ends that it had'}.`;
  },
});

const Edit = z.object({ search: z.string(), replace: z.string(), expected_replacements: z.int().min(1).optional() });
const Edits = Edit.partial().extend({ edits: z.array(Edit).max(100).optional() });

function editsIn({ search, replace, expected_replacements, edits = [] }: z.infer<typeof Edits>) {
  const single =
    search === undefined || replace === undefined || (edits.length > 0 && !search)
      ? []
      : [{ search, replace, expected_replacements }];
  return [...single, ...edits].map(({ expected_replacements: times, ...edit }) => ({ ...edit, times }));
}

const joined = (texts: string[]) => texts.join('\n…\n');

export const applyFileEdit = defineTool({
  name: 'apply_file_edit',
  look: { icon: 'edit', verb: 'Edit', noun: 'edit', shownAs: 'diff' },
  description:
    'Replace text in a file. It must occur expected_replacements times (default 1). For several places, give edits: all are made in turn, or none.',
  // The replacement may contain the search text, and a second run would then apply it again.
  effect: 'once',
  alone: true,
  bringsOutside: true,
  input: z
    .object({ path: z.string(), ...Edits.shape })
    .refine(
      (args) => editsIn(args).length > 0 && !(args.search && args.replace === undefined),
      'Give search and replace, or edits.',
    ),
  subject: ({ path }) => path,
  touches: ({ path }) => ({ paths: [path] }),
  edit: (args) => ({
    before: joined(editsIn(args).map(({ search }) => search)),
    after: joined(editsIn(args).map(({ replace }) => replace)),
  }),

  async run({ path, ...args }, { workspace, signal }) {
    const before = await readUpTo(MAX_EDIT_MB * 1024 * 1024, workspace.read(path));
    if (!before) return failure(`${path} is larger than ${MAX_EDIT_MB} MB. Edit it with a command, such as sed.`);
    const encoding = encodingOf(before);
    if (!encoding) return notText(path);

    const { bytes, replacements, changes } = applyEdits(before, encoding, editsIn(args));
    signal.throwIfAborted();
    await workspace.write(path, Readable.from([bytes]));
    return `${noteOnEncoding(encoding)}Made ${count(replacements, 'replacement')} in ${path}.\n${changes}`.trimEnd();
  },
});
