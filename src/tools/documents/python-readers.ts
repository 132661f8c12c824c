/** The readers in this folder hand a file to the field's own programs, in the sandbox. reader.py says how they answer. */
import { pythonProgram } from '../../sandbox/python.ts';
import { type Reach, runReader, sourceOf } from '../media/reading.ts';

/** Each with the modules beside it that it imports. */
const READERS = {
  read_archive: [],
  read_csv: ['spellings', 'table'],
  read_pdf: ['ocr'],
  read_picture: ['ocr'],
  read_prose: ['word'],
  read_slides: [],
  read_workbook: ['spellings', 'table'],
  render_page: [],
};

export type PythonReader = keyof typeof READERS;

/** What is `given` follows the program on its standard input. */
function programOf(reader: PythonReader, given: Buffer = Buffer.of()) {
  // Any Python reads CSV and lists the usual archives, so those need no kit.
  const python = reader === 'read_archive' || reader === 'read_csv' ? 'python3' : 'documents-python';
  const { argv, input } = pythonProgram(python, import.meta.dirname, ['reader', ...READERS[reader], reader]);
  return { argv, input: Buffer.concat([input, given]), kit: 'documents' } as const;
}

export function readInPython(reader: PythonReader, path: string, reach: Reach, ...args: string[]): Promise<string> {
  return runReader(programOf(reader), path, reach, args);
}

/** The reader is handed the text, since Python's tables of encodings lack letters that the other tools show. */
export function readCsv(path: string, { utf8, isCut }: { utf8: Buffer; isCut: boolean }, reach: Reach) {
  return runReader(programOf('read_csv', utf8), path, reach, [isCut ? 'cut' : 'whole']);
}

/** For the same reason, the reader is handed the program that decodes the file's letters. */
export async function readRtf(path: string, reach: Reach) {
  return runReader(programOf('read_prose', await sourceOf('rtf')), path, reach, ['rtf']);
}
