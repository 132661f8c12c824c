import { Readable } from 'node:stream';
import { z } from 'zod';
import { readUpTo } from '../../system/bytes.ts';
import { encodingOf, noteOnEncoding } from '../../system/encoding.ts';
import { count } from '../../text/wording.ts';
import { defineTool, failure } from '../tool.ts';
import { replaceText } from './replace-text.ts';
import { notText } from './text.ts';

const MAX_EDIT_MB = 10;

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

  async run({ path, content }, { workspace, signal }) {
    // An attempt that was given up on must not overwrite what came after it.
    async function* whileWanted() {
      yield Buffer.from(content);
      signal.throwIfAborted();
    }
    await workspace.write(path, whileWanted());
    return `Wrote ${count(Buffer.byteLength(content), 'byte')} to ${path}.`;
  },
});

export const applyFileEdit = defineTool({
  name: 'apply_file_edit',
  look: { icon: 'edit', verb: 'Edit', noun: 'edit', shownAs: 'diff' },
  description: 'Replace exact text in a file. It must occur expected_replacements times (default 1).',
  // The replacement may contain the search text, and a second run would then apply it again.
  effect: 'once',
  alone: true,
  input: z.object({
    path: z.string(),
    search: z.string(),
    replace: z.string(),
    expected_replacements: z.int().min(1).optional(),
  }),
  subject: ({ path }) => path,
  touches: ({ path }) => ({ paths: [path] }),
  edit: ({ search, replace }) => ({ before: search, after: replace }),

  async run({ path, search, replace, expected_replacements: expected = 1 }, { workspace, signal }) {
    const before = await readUpTo(MAX_EDIT_MB * 1024 * 1024, workspace.read(path));
    if (!before) return failure(`${path} is larger than ${MAX_EDIT_MB} MB. Edit it with a command, such as sed.`);
    const encoding = encodingOf(before);
    if (!encoding) return notText(path);
    if (search === '' && before.length > 0) return failure('search may be empty only when the file is.');

    const { count: found, after } = replaceText(before, encoding, search, replace);
    if (found === 0) {
      return failure(`The search text is not in ${path}. Read the file and copy the text exactly, with its spaces.`);
    }
    if (found !== expected) {
      return failure(
        `The search text is in ${path} ${count(found, 'time')}, not ${expected}, so nothing was changed. ` +
          `Include more of the text around it, or set expected_replacements to ${found}.`,
      );
    }

    signal.throwIfAborted();
    await workspace.write(path, Readable.from([after()]));
    return `${noteOnEncoding(encoding)}Made ${count(found, 'replacement')} in ${path}.`;
  },
});
