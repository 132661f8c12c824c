/** Reads config.yaml as variables: nested keys are joined by underscores, and a list of maps is a numbered family. */
import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { type Assignment, readSource, type Source, variableName } from './source.ts';

export function readYamlFile(path: string): Source {
  return readSource(path, (text) => parse(text, path));
}

function parse(text: string, path: string): Source {
  // Loaded here so that a start with no config.yaml does not pay for it.
  const yaml: typeof Yaml = createRequire(import.meta.url)('yaml');
  const lineCounter = new yaml.LineCounter();
  // The failsafe schema keeps scalars as typed: a model named 4.10 does not become 4.1.
  const options = { schema: 'failsafe', customTags: ['null' as const], merge: true, prettyErrors: false, lineCounter };
  // Text copied from a web page has no-break spaces, which YAML does not count as spaces.
  const document = yaml.parseDocument(text.replaceAll('\u00A0', ' '), options);
  const refuse = (problem: string) => ({ assignments: [], problems: [problem] });

  if (/^```/m.test(text)) return refuse(`${path}: Remove the \`\`\` lines that were copied with the text.`);

  // Only the first fault is named, since it usually causes the rest.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) return refuse(`${path}, line ${lineCounter.linePos(fault.pos[0]).line}: ${explain(fault)}`);

  let root: unknown;
  try {
    root = document.toJS();
  } catch (error) {
    return refuse(`${path}: ${explain(error as Error)}`);
  }
  if (root === null) return { assignments: [], problems: [] };
  if (!isMap(root)) return refuse(`${path}: Write each setting as "name: value", with a space after the colon.`);
  return { assignments: flatten(root, [], path), problems: [] };
}

function flatten(value: unknown, keys: string[], path: string): Assignment[] {
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...keys, key], path));
  }
  if (Array.isArray(value) && value.some(isMap)) {
    return value.flatMap((entry, position) => flatten(entry, [...keys, String(position + 1)], path));
  }
  const name = keys.map((key) => (/^\d+$/.test(key) ? `_${key}_` : variableName(key))).join('_');
  return [{ name, value, where: `in ${path}` }];
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The parser's message, less what follows a colon: that is text from the file, which may be a secret. */
function explain({ message, code }: Error & { code?: string }): string {
  if (code === 'MULTIPLE_DOCS') return 'A second document starts here. Remove the --- line.';
  return `This is not valid YAML. ${message.replace(/: .*/s, '')}.`;
}
