import type { z } from 'zod';
import { type FieldFacts, factsOf } from '../../src/config/fields.ts';
import { variablesOf } from '../../src/config/names.ts';
import { sections } from '../../src/config/settings.ts';
import { code, table } from './markdown.ts';

export function settingsReference(): string[] {
  return Object.entries(sections).flatMap(([heading, shape]) => [
    `## ${heading}`,
    table(['Setting', 'Default', 'Meaning'], rowsOf(shape)),
  ]);
}

function rowsOf(shape: z.ZodRawShape): string[][] {
  return Object.entries(shape).flatMap(([name, field]) => {
    const facts = factsOf(field);
    const family = facts.members ? [row(`${name}__N__*`, facts)] : [];
    return [...family, ...variablesOf({ [name]: field }).map((variable) => row(...variable))];
  });
}

function row(name: string, { default: fallback, description = '', choices }: FieldFacts): string[] {
  const meaning = choices ? `${description} One of ${choices.map(code).join(', ')}.` : description;
  return [code(name), fallback === undefined ? '' : code(fallback), meaning];
}
