/** The readers in this folder hand a file to the field's own programs, in the sandbox. reader.py says how they answer. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Reach, runReader } from '../media/reading.ts';

/** Each with the modules beside it that it imports. */
const READERS = {
  read_archive: [],
  read_mail: [],
  read_pdf: ['ocr'],
  read_picture: ['ocr'],
  read_prose: ['rtf', 'word'],
  read_slides: [],
  read_workbook: [],
  render_page: [],
};

export type PythonReader = keyof typeof READERS;

/** The sandbox sees none of Holdfast's files, so the modules come through standard input. The last one is run. */
const LOAD = `import json, sys, types
for name, source in json.load(sys.stdin):
    sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(sys.modules[name]))`;

const sourceOf = (name: string) => readFileSync(join(import.meta.dirname, `${name}.py`), 'utf8');

export function readInPython(reader: PythonReader, path: string, reach: Reach, ...args: string[]): Promise<string> {
  const modules = ['reader', ...READERS[reader], reader].map((name) => [name, sourceOf(name)]);
  // Any Python lists the usual archives, so those need no kit.
  const python = reader === 'read_archive' ? 'python3' : 'documents-python';
  const program = {
    argv: [python, '-I', '-c', LOAD],
    input: Buffer.from(JSON.stringify(modules)),
    kit: 'documents' as const,
  };
  return runReader(program, path, reach, args);
}
