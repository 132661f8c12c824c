import { Problem } from '../../contracts/problem.ts';
import { Image } from '../../contracts/transcript.ts';
import { noteOnEncoding, StreamDecoder } from '../../system/encoding.ts';
import { type Reach, readInNode, requireContent } from '../media/reading.ts';
import type { Format } from './formats.ts';
import { readCsv, readInPython, readRtf } from './python-readers.ts';

/** Enough of a file to settle its encoding. A reader takes no more. */
const MAX_SCANNED_BYTES = 100 * 2 ** 20;
const MAX_TABLE_BYTES = 16 * 2 ** 20;

/** These can be edited too, for which the model needs what is really in them. */
const NOT_THE_SOURCE = {
  html: '[As Markdown. For its source, use raw: true.]\n',
  csv: '[Shown with commas and without empty rows. For its exact text, use raw: true.]\n',
};

export interface Document {
  /** Our own words about it. */
  lead: string;
  text: string;
}

/** The encoding of a table, and as much of its text as is read. */
async function decodeTable(path: string, { workspace }: Reach) {
  const decoder = new StreamDecoder();
  const kept: Buffer[] = [];
  let bytes = 0;
  for await (const piece of decoder.read(workspace.read(path))) {
    if (bytes < MAX_TABLE_BYTES) kept.push(Buffer.from(piece));
    bytes += Buffer.byteLength(piece);
    if (bytes > (decoder.isSettled ? MAX_TABLE_BYTES : MAX_SCANNED_BYTES)) break;
  }
  if (!decoder.encoding) throw new Problem(`Cannot read ${path}: it is binary, whatever its name says.`);
  return {
    encoding: decoder.encoding,
    utf8: Buffer.concat(kept, Math.min(bytes, MAX_TABLE_BYTES)),
    isCut: bytes > MAX_TABLE_BYTES,
  };
}

/** What a person would see in a file, and a word on what is left out. A PDF is read from `firstPage` on. If it has
 * more slow pages than one reading takes, they are named, or with `isWhole` it is refused. */
export async function readDocument(
  format: Exclude<Format, 'image'>,
  path: string,
  reach: Reach,
  { firstPage = 1, isWhole = false } = {},
): Promise<Document> {
  const plainly = async (text: Promise<string>) => ({ lead: '', text: await text });
  switch (format) {
    case 'csv': {
      const start = await decodeTable(path, reach);
      const text = await readCsv(path, start, reach);
      return { lead: noteOnEncoding(start.encoding, text) + NOT_THE_SOURCE.csv, text };
    }
    case 'html':
      return { lead: NOT_THE_SOURCE.html, text: await readInNode('html', path, reach) };
    case 'mail':
      return plainly(readInNode('mail', path, reach));
    case 'rtf':
      return plainly(readRtf(path, reach));
    case 'docx':
    case 'odt':
    case 'epub':
      return plainly(readInPython('read_prose', path, reach, format));
    case 'pdf':
      return plainly(readInPython('read_pdf', path, reach, String(firstPage), isWhole ? 'whole' : 'part'));
    case 'workbook':
    case 'slides':
    case 'archive':
      return plainly(readInPython(`read_${format}`, path, reach));
  }
}

/** A page of a PDF as a person sees it, within the same limits as any picture. */
export async function renderPage(path: string, page: number, reach: Reach): Promise<Image> {
  await requireContent(path, reach.workspace);
  return Image.parse(JSON.parse(await readInPython('render_page', path, reach, String(page))));
}

/** The text in a picture, or on that page of a PDF, by OCR. */
export async function recogniseText(path: string, page: number | undefined, reach: Reach): Promise<string> {
  await requireContent(path, reach.workspace);
  return readInPython('read_picture', path, reach, ...(page ? [String(page)] : []));
}
