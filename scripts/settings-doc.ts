/** Rewrites the reference in docs/settings.md from the schema. Run it with `node scripts/settings-doc.ts`. */
import { readFileSync, writeFileSync } from 'node:fs';
import type { z } from 'zod';
import { type FieldFacts, factsOf } from '../src/config/fields.ts';
import { variablesOf } from '../src/config/names.ts';
import { sections } from '../src/config/settings.ts';

export const MANUAL = new URL('../docs/settings.md', import.meta.url);

const MARKER = '<!-- The rest is written by `node scripts/settings-doc.ts`. -->';

/** The manual, with all that follows its marker written afresh. */
export function withReference(manual: string): string {
  const [introduction] = manual.split(MARKER);
  const tables = Object.entries(sections).map(([heading, shape]) => table(heading, shape));
  return `${introduction}${[MARKER, ...tables].join('\n\n')}\n`;
}

function table(heading: string, shape: z.ZodRawShape): string {
  const rows = Object.entries(shape).flatMap(([name, field]) => {
    const facts = factsOf(field);
    const family = facts.members ? [row(`${name}__N__*`, facts)] : [];
    return [...family, ...variablesOf({ [name]: field }).map((variable) => row(...variable))];
  });
  return [`## ${heading}`, '', '| Setting | Default | Meaning |', '|---|---|---|', ...rows].join('\n');
}

function row(name: string, { default: fallback, description = '', choices }: FieldFacts): string {
  const meaning = choices ? `${description} One of ${choices.map(code).join(', ')}.` : description;
  return `| ${code(name)} | ${fallback === undefined ? '' : code(fallback)} | ${escapeCell(meaning)} |`;
}

function code(value: unknown): string {
  return `\`${value}\``;
}

/** Outside code spans, `<name>` would be taken for HTML and vanish. */
function escapeCell(text: string): string {
  return text.replace(/`[^`]*`|</g, (found) => (found === '<' ? '\\<' : found)).replaceAll('|', '\\|');
}

if (import.meta.main) writeFileSync(MANUAL, withReference(readFileSync(MANUAL, 'utf8')));
