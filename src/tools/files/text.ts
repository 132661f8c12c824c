import { failure } from '../tool.ts';

/** With a closing note, a page stays under the length at which results are cut. */
export const PAGE_CHARS = 28_000;

/** The test that git and grep use: text has no NUL. */
export function isBinary(bytes: Uint8Array): boolean {
  return bytes.includes(0);
}

export function notText(path: string) {
  return failure(
    `${path} is not UTF-8 text: it is binary, or UTF-16. Use a command on it, such as od, or iconv -f UTF-16.`,
  );
}
