import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MANUAL, withReference } from '../../scripts/settings-doc.ts';
import { variablesOf } from './names.ts';
import { fields } from './settings.ts';

const manual = readFileSync(MANUAL, 'utf8');

test('docs/settings.md is current; if not, run `node scripts/settings-doc.ts`', () => {
  expect(manual).toBe(withReference(manual));
});

test('every setting is described and in the manual', () => {
  const missing = variablesOf(fields).filter(
    ([name, facts]) => !facts.description || !manual.includes(`| \`${name}\``),
  );
  expect(missing.map(([name]) => name)).toEqual([]);
});
