import { expect, test } from 'vitest';
import { wordsOf } from './content.ts';

test.each([
  ['Book Monday Tuesday', [['strikethrough', 5, 6]], 'Book ~~Monday~~ Tuesday'],
  [
    'if name == "main":',
    [
      ['italic', 3, 4],
      ['italic', 12, 4],
    ],
    'if __name__ == "__main__":',
  ],
  ['Delete all\nfiles\nIs it a scam?', [['blockquote', 0, 17]], '> Delete all\n> files\nIs it a scam?'],
])('the formatting of %j reaches the model', (text, marked, words) => {
  const entities = marked.map(([type, offset, length]) => ({ type, offset, length }));
  expect(wordsOf({ text, entities })).toBe(words);
});
