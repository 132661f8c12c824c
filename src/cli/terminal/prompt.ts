import { createReadStream, fstatSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { toText } from '../../config/text-file.ts';
import { messageOf } from '../../contracts/problem.ts';
import { readUpTo } from '../../system/bytes.ts';
import { UsageError } from '../errors.ts';

/** The API's limit, checked here so that an endless pipe is refused too. */
const MAX_CHARS = 200_000;
const MAX_BYTES = 4 * MAX_CHARS;
const TOO_LONG = `A prompt can have at most ${MAX_CHARS} characters. Put the rest in a file, and name that.`;
const SAY_AFTER_MS = 3000;

async function readText(source: Readable, name: string): Promise<string> {
  try {
    const bytes = await readUpTo(MAX_BYTES, source);
    if (!bytes) throw new Error(TOO_LONG);
    return toText(bytes);
  } catch (error) {
    throw new UsageError(`Could not read ${name}. ${messageOf(error)}`);
  }
}

async function readPipe(): Promise<string> {
  const notice = 'Waiting for standard input to end. If nothing is to come, add </dev/null.';
  using _waiting = setTimeout(() => console.error(notice), SAY_AFTER_MS);
  return await readText(process.stdin, 'standard input');
}

/** A program that runs ours often leaves a socket open as standard input, and never writes to it. */
function isRedirected(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || input.isFile();
}

/** The words, the file and what is piped, in that order. Undefined in a terminal where none was given. */
export async function readPrompt(words: string[], file: string | undefined): Promise<string | undefined> {
  const parts = words.length > 0 ? [words.join(' ')] : [];
  if (file) parts.push(await readText(createReadStream(file), file));
  if (parts.length > 0 ? isRedirected() : !process.stdin.isTTY) parts.push(await readPipe());
  if (parts.length === 0) return undefined;

  const prompt = parts.join('\n\n').trim();
  if (!prompt)
    throw new UsageError('The prompt is empty. Give it as an argument, through a pipe or with --prompt-file.');
  if (prompt.length > MAX_CHARS) throw new UsageError(TOO_LONG);
  return prompt;
}
