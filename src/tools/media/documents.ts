import { posix } from 'node:path';
import { IMAGE_NAME } from './image.ts';
import type { ReaderName } from './reading.ts';

const BY_EXTENSION: Record<string, ReaderName> = {
  '.pdf': 'pdf',
  '.docx': 'docx',
  '.xlsx': 'xlsx',
  '.xlsm': 'xlsx',
  '.pptx': 'pptx',
  '.html': 'html',
  '.htm': 'html',
  '.csv': 'csv',
  '.tsv': 'csv',
};

/** Downloads often have no name to go by. */
const SIGNATURES: [RegExp, ReaderName][] = [
  [/^%PDF-/, 'pdf'],
  [/^(\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF.{4}WEBP)/s, 'image'],
];

/** The reader for a file that starts with these bytes. Undefined for plain text. */
export function readerFor(path: string, start: Uint8Array): ReaderName | undefined {
  const signature = Buffer.from(start.subarray(0, 12)).toString('latin1');
  const byContent = SIGNATURES.find(([pattern]) => pattern.test(signature))?.[1];
  return byContent ?? (IMAGE_NAME.test(path) ? 'image' : BY_EXTENSION[posix.extname(path).toLowerCase()]);
}
