import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

export interface ParsedYaml {
  /** Maps, lists, nulls and strings. */
  root: unknown;
  /** The line of what these keys lead to, or of the nearest thing around it. */
  lineOf(keys: readonly PropertyKey[]): number;
}

/** Parses YAML that a person wrote. A problem starts with `name` and quotes nothing from the text. */
export function parseYaml(text: string, name: string): ParsedYaml | { problem: string } {
  // Loaded here so that a start with no YAML file does not pay for it.
  const yaml: typeof Yaml = createRequire(import.meta.url)('yaml');
  const lineCounter = new yaml.LineCounter();
  // The failsafe schema keeps scalars as typed: a model named 4.10 does not become 4.1.
  const options = { schema: 'failsafe', customTags: ['null' as const], merge: true, prettyErrors: false, lineCounter };
  // Text copied from a web page has no-break spaces, which YAML does not count as spaces.
  const document = yaml.parseDocument(text.replaceAll('\u00A0', ' '), options);

  if (/^```/m.test(text)) return { problem: `${name}: Remove the \`\`\` lines that were copied with the text.` };

  // Only the first fault is named, since it usually causes the rest.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) return { problem: `${name}, line ${lineCounter.linePos(fault.pos[0]).line}: ${explain(fault)}` };

  function lineOf(keys: readonly PropertyKey[]): number {
    const around = document.getIn(keys.slice(0, -1), true);
    const node = yaml.isMap(around)
      ? around.items.find(({ key }) => String(key) === keys.at(-1))?.key
      : document.getIn(keys, true);
    if (yaml.isNode(node) && node.range) return lineCounter.linePos(node.range[0]).line;
    return keys.length > 0 ? lineOf(keys.slice(0, -1)) : 1;
  }

  // An unquoted *.pem is the usual cause, and the parser gives it no position.
  let stray: Yaml.Alias | undefined;
  yaml.visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) stray ??= alias;
    },
  });
  if (stray?.range) {
    const { line } = lineCounter.linePos(stray.range[0]);
    return { problem: `${name}, line ${line}: This is not valid YAML. Put quotes around a value that starts with *.` };
  }

  try {
    return { root: document.toJS(), lineOf };
  } catch (error) {
    return { problem: `${name}: ${explain(error as Error)}` };
  }
}

/** The parser's message, less what follows a colon: that is text from the file, which may be a secret. */
function explain({ message, code }: Error & { code?: string }): string {
  if (code === 'MULTIPLE_DOCS') return 'A second document starts here. Remove the --- line.';
  return `This is not valid YAML. ${message.replace(/: .*/s, '')}.`;
}
