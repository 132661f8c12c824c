/** The readers in this folder hand a file to the field's own programs, in the sandbox. reader.py says how they answer. */
import { pythonProgram } from '../../sandbox/python.ts';
import { type Reach, runReader } from '../media/reading.ts';

/** Each with the modules beside it that it imports. */
const READERS = {
  read_archive: [],
  read_csv: ['spellings', 'table'],
  read_mail: [],
  read_pdf: ['ocr'],
  read_picture: ['ocr'],
  read_prose: ['rtf', 'word'],
  read_slides: [],
  read_workbook: ['spellings', 'table'],
  render_page: [],
};

export type PythonReader = keyof typeof READERS;

function programOf(reader: PythonReader) {
  // Any Python reads CSV and lists the usual archives, so those need no kit.
  const python = reader === 'read_archive' || reader === 'read_csv' ? 'python3' : 'documents-python';
  const program = pythonProgram(python, import.meta.dirname, ['reader', ...READERS[reader], reader]);
  return { ...program, kit: 'documents' } as const;
}

export function readInPython(reader: PythonReader, path: string, reach: Reach, ...args: string[]): Promise<string> {
  return runReader(programOf(reader), path, reach, args);
}

/** The reader is handed the text, since Python's tables of encodings lack letters that the other tools show. */
export function readCsv(path: string, { utf8, isCut }: { utf8: Buffer; isCut: boolean }, reach: Reach) {
  const program = programOf('read_csv');
  const input = Buffer.concat([program.input, utf8]);
  return runReader({ ...program, input }, path, reach, [isCut ? 'cut' : 'whole']);
}
