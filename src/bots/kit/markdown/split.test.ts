import { expect, test } from 'vitest';
import { INVISIBLE, withoutImages } from './images.ts';
import { asMarkdown, asMarkup } from './split.ts';

const textsOf = (parts) => parts.map(({ formatted }) => formatted);

test('Markdown that fits goes as written', () => {
  const markdown = '# Title\n\n- **one**\n  ```js\n  a < b\n\n  c\n  ```\n\n````\n```\n````\nEnd';
  expect(textsOf(asMarkdown({ chars: 100 })(markdown))).toEqual([markdown]);
  expect(textsOf(asMarkdown({ chars: 100 })(' \n'))).toEqual(['…']);
});

test('code that is cut, or was never closed, is fenced in each part', () => {
  expect(textsOf(asMarkdown({ chars: 24 })('Look:\r\n```sh\r\necho 1\r\necho 2\r\necho 3\r\necho 4'))).toEqual([
    'Look:\n```sh\necho 1\n```',
    '```sh\necho 2\necho 3\n```',
    '```sh\necho 4\n```',
  ]);
});

test('a limit in bytes holds after defusing, and cuts no character', () => {
  const parts = textsOf(asMarkdown({ bytes: 50 }, (text) => text.replaceAll('<', '&lt;'))('汉<👩‍👩‍👧'.repeat(20)));
  expect(Math.max(...parts.map((text) => Buffer.byteLength(text)))).toBeLessThanOrEqual(50);
  expect(parts.join('')).toBe('汉&lt;👩‍👩‍👧'.repeat(20));
  expect(parts.filter((text) => /^\u200d|\u200d$/.test(text))).toEqual([]);
});

test('a link that leaves no room for its text loses its mark, not its text', () => {
  const split = asMarkup({
    maxLength: 20,
    escape: (text) => text,
    tags: ({ url }) => [`<${url}|`, '>'],
    fits: ({ formatted }) => formatted.length <= 20,
  });
  expect(textsOf(split('[the docs](https://example.com/a/long/way)'))).toEqual(['the docs']);
});

test('an image becomes a link, also behind backticks that are no code, and code stays as written', () => {
  const markdown = '![a](u) ![b][r] <IMG src=u> \\`![c](u)\\` `vec![1]`\n```\n![d](u)\n```';
  expect(textsOf(asMarkdown({ chars: 100 }, withoutImages)(markdown))[0].replaceAll(INVISIBLE, '·')).toBe(
    '!·[a](u) !·[b][r] <·IMG src=u> \\`!·[c](u)\\` `vec![1]`\n```\n![d](u)\n```',
  );
});
