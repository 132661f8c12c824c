import { expect, test } from 'vitest';
import { split } from './split.ts';

test('a text is cut at headings, and each piece knows its line', () => {
  expect(split('\nIntro.\n\n# One\nText.\n\n## Two\n\n#hashtag\n')).toEqual([
    { text: 'Intro.', line: 2 },
    { text: '# One\nText.', line: 4, heading: 'One' },
    { text: '## Two\n\n#hashtag', line: 7, heading: 'Two' },
  ]);
});

test.each([
  ['sentences', 'It rains here. '.repeat(300), /\.$/],
  ['Chinese', '今天下雨了。'.repeat(500), /。$/],
  ['no spaces', `x${'😀'.repeat(2000)}`, /😀$/u],
])('a long text of %s is cut where it can be, and nothing is lost', (_, whole, ending) => {
  const pieces = split(whole).map(({ text }) => text);
  expect(pieces.filter((text) => text.length > 1000 || !ending.test(text))).toEqual([]);
  expect(pieces.join('').replaceAll(' ', '')).toBe(whole.replaceAll(' ', ''));
});
