import { expect, test } from 'vitest';
import { choice, decimal, factsOf, flag, indexed, integer, list, secret, text, url } from './fields.ts';

const count = integer({ min: 1, max: 500_000, default: 5 });
const share = decimal({ min: 0, max: 2 });
const size = choice(['small', 'XL']);

test.each([
  [flag(false), ['true', 'YES', ' On ', '1', 1, true], true],
  [flag(true), ['False', 'no', 'OFF', '0', 0, false], false],
  [flag(true), ['', '  ', null, undefined], true],
  [count, ['200000', '200_000', 200_000], 200_000],
  [count, ['', undefined], 5],
  [share, ['0.5', '.5', '5e-1', 0.5], 0.5],
  [share, ['0', 0], 0],
  [share, ['', undefined], undefined],
  [size, ['xl', 'XL'], 'XL'],
  [list(text()), ['1,2', '1 2', ' 1; 2, ', [1, '2'], ['1', null, '', '2']], ['1', '2']],
  [list(text()), ['', undefined, null], []],
  [text(), [' 7 ', 7], '7'],
  [url(), ['https://example.com/v1', 'https://example.com/v1//'], 'https://example.com/v1'],
  [url('https://example.com'), ['', undefined], 'https://example.com'],
])('spellings of one value agree (%#)', (field, spellings, value) => {
  for (const spelling of spellings) expect(field.parse(spelling)).toEqual(value);
});

test.each([
  [flag(true), ['maybe', 2], 'Use true or false.'],
  [count, ['0', '500001', '1.5', '1,000', '0x10', '8k'], 'Use a whole number from 1 to 500000, in digits only.'],
  [share, ['0,5', '3', 'NaN'], 'Use a number from 0 to 2, with a point before any fraction.'],
  [size, ['large'], 'Use one of: small, XL.'],
  [
    url(),
    ['host:80', 'ftp://host', 'http://', 'http://a b'],
    'Use a full address that starts with http:// or https://.',
  ],
  [text(), [['a'], { a: 1 }], 'Use a single value here, not a list or a map.'],
])('a wrong value is told the fix, once (%#)', (field, values, fix) => {
  for (const value of values) expect(field.safeParse(value).error.issues.map(({ message }) => message)).toEqual([fix]);
});

test('entries of a family keep their index, or get their position', () => {
  const family = indexed({ SIZE: count });
  expect(family.parse([{ SIZE: '2' }, { index: 7 }])).toEqual([
    { index: 0, SIZE: 2 },
    { index: 7, SIZE: 5 },
  ]);
  expect(family.parse(undefined)).toEqual([]);
});

test('a secret stays marked through whatever is wrapped around it', () => {
  const wrapped = secret().refine(Boolean).transform(String).optional().describe('A key.');
  expect(factsOf(wrapped)).toEqual({ secret: true, description: 'A key.' });
  expect(factsOf(text().describe('A name.'))).toEqual({ description: 'A name.' });
});
