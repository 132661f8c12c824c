import { expect, test } from 'vitest';
import { references } from '../scripts/docs/index.ts';
import { variablesOf } from '../src/config/names.ts';
import { fields } from '../src/config/settings.ts';

test.each(references)('docs/$name is current; if not, run `npm run docs`', ({ saved, fresh }) => {
  expect(saved).toBe(fresh);
});

test('every setting is described and in the manual', () => {
  const { saved } = references.find(({ name }) => name === 'settings.md');
  const missing = variablesOf(fields).filter(([name, facts]) => !facts.description || !saved.includes(`| \`${name}\``));
  expect(missing.map(([name]) => name)).toEqual([]);
});
