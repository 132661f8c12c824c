import { Problem } from '../../contracts/problem.ts';
import { Image } from '../../contracts/transcript.ts';
import { noteOnEncoding, StreamDecoder } from '../../system/encoding.ts';
import { type Reach, readInNode, requireContent } from '../media/reading.ts';
import type { Format } from './formats.ts';
import { readInPython } from './python-readers.ts';

/** Enough of a file to settle its encoding. A reader takes no more. */
const MAX_SCANNED_CHARS = 100 * 2 ** 20;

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

async function encodingOfFile(path: string, { workspace }: Reach): Promise<string> {
  const decoder = new StreamDecoder();
  let scanned = 0;
  for await (const piece of decoder.read(workspace.read(path))) {
    scanned += piece.length;
    if (decoder.isSettled || scanned > MAX_SCANNED_CHARS) break;
  }
  if (!decoder.encoding) throw new Problem(`Cannot read ${path}: it is binary, whatever its name says.`);
  return decoder.encoding;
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
    case 'csv':
    case 'html': {
      const encoding = await encodingOfFile(path, reach);
      const text = await (format === 'csv'
        ? readInPython('read_csv', path, reach, encoding)
        : readInNode('html', path, reach, encoding));
      return { lead: noteOnEncoding(encoding, text) + NOT_THE_SOURCE[format], text };
    }
    case 'docx':
    case 'odt':
    case 'rtf':
    case 'epub':
      return plainly(readInPython('read_prose', path, reach, format));
    case 'pdf':
      return plainly(readInPython('read_pdf', path, reach, String(firstPage), isWhole ? 'whole' : 'part'));
    case 'workbook':
    case 'slides':
    case 'mail':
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
