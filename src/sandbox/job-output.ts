import { appendFileSync, closeSync, fstatSync, openSync, readSync, statSync, truncateSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { unless } from './errno.ts';
import type { JobOutput } from './sandbox.ts';

const KEPT_END_BYTES = 4096;

/** Reads the two ends of a file that may be huge, binary or still growing. No character is cut in half. */
export function readEnds(path: string, limits: { headBytes: number; tailBytes: number }): JobOutput {
  const file = unless(['ENOENT'], () => openSync(path, 'r'));
  if (file === undefined) return { head: '', tail: '', totalBytes: 0 };

  try {
    const { headBytes, tailBytes } = limits;
    const totalBytes = fstatSync(file).size;
    if (totalBytes <= headBytes + tailBytes) return { head: toText(read(file, 0, totalBytes)), tail: '', totalBytes };

    const head = read(file, 0, headBytes);
    const tail = read(file, totalBytes - tailBytes, tailBytes);
    const firstWhole = tail.subarray(0, 4).findIndex((byte) => !continuesCharacter(byte));
    return { head: toText(head, { stream: true }), tail: toText(tail.subarray(Math.max(0, firstWhole))), totalBytes };
  } finally {
    closeSync(file);
  }
}

export function readLatest(path: string, bytes: number): { latest: string; totalBytes: number } {
  const { head, tail, totalBytes } = readEnds(path, { headBytes: 0, tailBytes: bytes });
  return { latest: tail ? `…${tail}` : head, totalBytes };
}

export const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Cuts a long output down to its ends, in place, which takes no room. False if it was short. */
export function keepEnds(path: string): boolean {
  if (sizeOf(path) <= 4 * KEPT_END_BYTES) return false;
  const { tail, totalBytes } = readEnds(path, { headBytes: 0, tailBytes: KEPT_END_BYTES });
  const gap = `\n[… the middle of ${totalBytes} bytes was deleted, as the workspace was at its disk cap …]\n`;
  truncateSync(path, KEPT_END_BYTES);
  appendFileSync(path, gap + tail);
  return true;
}

/** Well-formed and free of NUL, which Postgres refuses. With `stream`, a character cut off at the end is left out. */
export function toText(bytes: Uint8Array, options?: { stream: boolean }): string {
  return new TextDecoder().decode(bytes, options).replaceAll('\0', '\uFFFD');
}

function read(file: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

function continuesCharacter(byte: number): boolean {
  return byte >> 6 === 0b10;
}

/** Leaves no garbage, however large the file. Each chunk is valid until the next is asked for. */
export async function* readInOneBuffer(path: string): AsyncGenerator<Uint8Array> {
  await using file = await open(path);
  const buffer = Buffer.allocUnsafe(256 * 1024);
  for (;;) {
    const { bytesRead } = await file.read(buffer);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}
