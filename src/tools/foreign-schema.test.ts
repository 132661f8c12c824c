import { expect, test } from 'vitest';
import { portable } from './foreign-schema.ts';

test('a schema that nests or multiplies without end is refused with the cause', () => {
  const hundred = (name) => ({ allOf: Array(100).fill({ $ref: `#/$defs/${name}` }) });
  const multiplied = { ...hundred('a'), $defs: { a: hundred('b'), b: hundred('c'), c: hundred('d'), d: {} } };
  expect(() => portable(multiplied)).toThrow('more than 1000 parts');
  expect(portable({ ...hundred('d'), $defs: { d: { required: ['a'] } } }).required).toEqual(['a']);

  const nested = JSON.parse(`${'{"items":'.repeat(10_000)}{}${'}'.repeat(10_000)}`);
  expect(() => portable(nested)).toThrow('nested more than 64 levels');
});
