// What the tools that look for files and text share.
import { z } from 'zod';
import { nearMatchOf } from '../../sandbox/near-match.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import type { ToolContext } from '../tool.ts';
import { PAGE_CHARS } from './text.ts';

const TIME_LIMIT_SECS = 60;
const MAX_BYTES = 1024 * 1024;
const MAX_LINES = 500;
const MAX_PATTERN_CHARS = 10_000;

/** What tools put there would drown the user's own files. Each is searched when a call names it. */
const CLUTTER = ['.git', '.local', '.venv', '__pycache__', 'node_modules'];

const MISSING = 4;

/** Runs the rest of its arguments if the first is a file or a folder. A FIFO would be waited on for ever. */
const IF_SEARCHABLE = `
  [ -e "$1" ] || exit ${MISSING}
  [ -f "$1" ] || [ -d "$1" ] || { echo "$1 is neither a file nor a folder." >&2; exit 2; }
  shift; exec "$@"`;

export const pattern = z.string().min(1).max(MAX_PATTERN_CHARS);

export async function search(start: string, argv: string[], { workspace, signal }: ToolContext) {
  const timeLimit = AbortSignal.timeout(TIME_LIMIT_SECS * 1000);
  const options = { signal: AbortSignal.any([signal, timeLimit]), maxBytes: MAX_BYTES };
  const { exitCode, stdout, bytes, stderr, truncated } = await workspace
    .inspect(['sh', '-c', IF_SEARCHABLE, 'sh', start, ...argv], options)
    .catch((error: unknown) => {
      if (error !== timeLimit.reason) throw error;
      throw new SandboxError(`The search took more than ${TIME_LIMIT_SECS} s. Narrow it, or use a command.`);
    });

  if (exitCode === MISSING) {
    throw new SandboxError(`There is no ${start} in the workspace.${await nearMatchOf(start, workspace.inspect)}`);
  }
  // Finding nothing is status 1 with no complaint. A folder that cannot be read does not spoil what was found.
  if (stdout === '' && exitCode !== 0 && (stderr !== '' || exitCode > 1)) {
    throw new SandboxError(stderr.trim() || `The search ended with status ${exitCode}.`);
  }
  const lines = stdout.split(/\r?\n/).slice(0, -1);
  return { lines: lines.map((line) => line.replace(/^\.\//, '')), bytes, complete: !truncated };
}

export function present(lines: string[], complete: boolean, advice: string): string {
  let length = 0;
  const shown = lines.slice(0, MAX_LINES).filter((line) => {
    length += line.length + 1;
    return length <= PAGE_CHARS;
  });
  if (complete && shown.length === lines.length) return shown.join('\n');
  const total = complete ? lines.length : `more than ${lines.length}`;
  return `${shown.join('\n')}\n[${shown.length} of ${total} shown. ${advice}]`;
}

export function skipClutter(asked: string): string[] {
  const named = asked.split('/');
  return CLUTTER.filter((folder) => !named.includes(folder)).map((folder) => `--glob=!${folder}/`);
}
