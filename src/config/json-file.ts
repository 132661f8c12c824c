/** JSON that a person wrote, as editors' own settings are: with comments and trailing commas. */
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import type * as Jsonc from 'jsonc-parser';
import type { z } from 'zod';
import { Problem } from '../contracts/problem.ts';
import { plainly } from '../contracts/unfit.ts';
import { MAX_NESTING, TOO_DEEP } from './nesting.ts';
import { readBytes, textOrNothing, toUtf8 } from './text-file.ts';

// Loaded here so that a start with no such file does not pay for it.
const jsonc = (): typeof Jsonc => createRequire(import.meta.url)('jsonc-parser');

/** Undefined for a blank text. A `Problem` starts with `name`, and quotes no value, which may be a secret. */
export function parseJson(text: string, name: string): unknown {
  if (!text.trim()) return undefined;

  const { visit, parse, printParseErrorCode } = jsonc();
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const fail = (line: number, cause: string): never => {
    throw new Problem(`${name}, line ${line + 1}: ${cause}`);
  };
  const keys: Set<string>[] = [];
  const enter = (_offset: number, _length: number, line: number) => {
    if (keys.push(new Set()) > MAX_NESTING) fail(line, `This ${TOO_DEEP}.`);
  };
  const leave = () => keys.pop();
  const visitor: Jsonc.JSONVisitor = {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
    onObjectProperty(key, _offset, _length, line) {
      if (keys.at(-1)?.has(key)) fail(line, `"${key}" is given twice. Remove one.`);
      keys.at(-1)?.add(key);
    },
    onError(code, offset, length, line) {
      const words = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
      fail(line, `This is not valid JSON. ${adviceOn(text.slice(offset, offset + length)) ?? `${words}.`}`);
    },
  };
  visit(text, visitor, options);
  return parse(text, [], options);
}

function adviceOn(token: string): string | undefined {
  if (/^[“”„‘’']/.test(token)) return 'Use straight double quotes (").';
  if (token.startsWith('```')) return 'Remove the ``` lines that were copied with the text.';
  if (/^[\u00A0\u200B\uFEFF]/.test(token)) return 'It has an invisible character. Retype the spaces.';
  return undefined;
}

export function readJson(path: string): unknown {
  const name = basename(path);
  const text = textOrNothing(name, () => toUtf8(readBytes(path)));
  return parseJson(text, name);
}

/** The text with one value set, or removed if it is undefined. Comments and the rest of the layout stay. */
export function withValue(text: string, keys: string[], value: unknown): string {
  const { applyEdits, modify } = jsonc();
  return applyEdits(text, modify(text, keys, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
}

/** Throws a `Problem` that starts with `name` and lists what does not fit. */
export function fitTo<Schema extends z.ZodType>(schema: Schema, value: unknown, name: string): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: plainly });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) =>
    [path.join('.'), message.replace(/\.?$/, '.')].filter(Boolean).join(': '),
  );
  throw new Problem(`${name}: ${faults.join(' ')}`);
}
