// A reader is a program of its own, bundled by scripts/bundle-readers.ts. It runs in the sandbox, where reading.ts
// starts it: a parser that a file has taken over finds no network and no secret there.
import { readFile, stat } from 'node:fs/promises';

const MAX_FILE_MB = 100;

/** Its message finishes the sentence "Cannot read the file: …". */
export class Unreadable extends Error {}

/** Prints what `read` makes of the file that the command line names. A failure prints its cause and exits with 3. */
export async function runReader(kind: string, read: (bytes: Buffer) => string | Promise<string>): Promise<void> {
  const path = process.argv[2] ?? '';
  try {
    if ((await stat(path)).size > MAX_FILE_MB * 2 ** 20)
      throw new Unreadable(`it is larger than ${MAX_FILE_MB} MB. Use a command on it`);
    process.stdout.write(await read(await readFile(path)));
  } catch (error) {
    process.stderr.write(`\n${whyUnreadable(error, kind)}`);
    process.exitCode = 3;
  }
}

function whyUnreadable(error: unknown, kind: string): string {
  if (error instanceof Unreadable) return error.message;
  const detail = String(error instanceof Error ? error.message : error).replace(/\s+/g, ' ');
  if (/allocation failed|memory|invalid (string|typed array) length/i.test(detail)) return 'it takes too much memory';
  return `it is damaged, or is not ${kind} (${detail.slice(0, 150)})`;
}
