import { describe, expect, test } from 'vitest';
import { parseHtml, readText } from '../../../tests/fakes/telegram/text.ts';
import { split } from './split.ts';

/** Splits, and checks both forms of every part as Telegram would. */
function accepted(markdown) {
  const parts = split(markdown);
  expect(parts).not.toEqual([]);
  return parts.map((part) => {
    readText('message', part.plain);
    readText('message', part.formatted, 'HTML');
    const { text, entities } = parseHtml(part.formatted);
    expect(entities).toBeLessThanOrEqual(100);
    return { ...part, text };
  });
}

const joined = (parts, form, between = '') => parts.map((part) => part[form]).join(between);

test.each([
  ['headings', '# One\ntext\n\n## Two', '<b>One</b>\ntext\n\n<b>Two</b>'],
  ['styles', '**a *b*** ~~c~~ 5~10 or 20~30', '<b>a <i>b</i></b> <s>c</s> 5~10 or 20~30'],
  ['crossed styles', '**a _b** c_', '<b>a _b</b> c_'],
  ['code in bold', '**run `ls` now**', '<b>run </b><code>ls</code><b> now</b>'],
  ['single newlines', 'a\r\nb  \nc', 'a\nb\nc'],
  ['entities and escapes', '&lt; &#62; \\* `&lt;` AT&T', '&lt; &gt; * <code>&amp;lt;</code> AT&amp;T'],
  ['raw HTML', '<tg-button>**Go**</tg-button> a < b', '&lt;tg-button&gt;<b>Go</b>&lt;/tg-button&gt; a &lt; b'],
  ['a link', '[`a`](https://b.c/?d="&e)', '<a href="https://b.c/?d=%22&amp;e">a</a>'],
  ['a bare address', 'See https://a.b/c_d_e.', 'See https://a.b/c_d_e.'],
  ['an image', '![chart](https://a.b/c.png)', '<a href="https://a.b/c.png">chart</a>'],
  ['a relative link', '[notes](./a.md)', 'notes (./a.md)'],
  ['other links', '[a](tg://user?id=1) [b](http://localhost:80)', 'a (tg://user?id=1) b (http://localhost:80)'],
  ['a footnote', 'a[^1]\n\n[^1]: source', 'a[^1]\n\n[^1]: source'],
  ['lists', '3. a\n   - b\n     - c\n4. d', '3. a\n    • b\n        • c\n4. d'],
  ['task lists', '- [x] a\n- [ ] b', '☑ a\n☐ b'],
  ['quotes', '> a\n> > b', '<blockquote>a\n› b</blockquote>'],
  ['code', '```c++\na<b\n\n  c\n```', '<pre><code class="language-c++">a&lt;b\n\n  c</code></pre>'],
  ['code in a list', '- a\n  ```\n  b\n  c\n  ```', '• a\n<pre>b\nc</pre>'],
  ['a hostile language', '```"><b>\na\n```', '&quot;&gt;&lt;b&gt;\n<pre>a</pre>'],
  ['a narrow table', '|Name|n|\n|-|-:|\n|日本|7|\n|**a**|12|', '<pre>Name   n\n────  ──\n日本   7\na     12</pre>'],
  [
    'a wide table',
    '|Tool|Use|\n|-|-|\n|rg|Searches a whole tree of files quickly|\n|`jq`|JSON|',
    '<b>Tool: rg</b>\nUse: Searches a whole tree of files quickly\n\n<b>Tool: </b><code>jq</code>\nUse: JSON',
  ],
  ['a table with a stray pipe', '|a|\n|-|\n|`b|c`|', '<pre>|a|\n|-|\n|`b|c`|</pre>'],
  ['markup with no content', '```\n```', '```\n```'],
  ['nothing', ' \n\u200b', '…'],
])('renders %s', (_, markdown, formatted) => {
  expect(accepted(markdown).map((part) => part.formatted)).toEqual([formatted]);
});

describe('long text', () => {
  test('code is cut at line ends and reopened with its language', () => {
    const code = Array.from({ length: 400 }, (_, index) => `    return value_${index} < limit`).join('\n');
    const parts = accepted(`\`\`\`python\n${code}\n\`\`\``);
    expect(parts).toHaveLength(3);
    for (const { formatted } of parts) expect(formatted).toMatch(/^<pre><code class="language-python"> {4}return/);
    expect(joined(parts, 'text', '\n')).toBe(code);
  });

  test('a 10,000-character line is cut at spaces, and stays bold', () => {
    const line = 'seventeen '.repeat(1000).trim();
    const parts = accepted(`**${line}**`);
    expect(parts).toHaveLength(3);
    for (const { formatted } of parts) expect(formatted).toMatch(/^<b>(seventeen ?)+<\/b>$/);
    expect(joined(parts, 'text')).toBe(line);
  });

  test.each(['😀', '👨‍👩‍👧‍👦', '🇩🇪🇫🇷', '👍🏽', 'e\u0301'])('%s on the boundary stays whole', (emoji) => {
    const graphemes = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
    for (let before = 4085; before <= 4096; before++) {
      const line = 'a'.repeat(before) + emoji.repeat(8);
      expect(accepted(line).flatMap(({ text }) => graphemes(text))).toEqual(graphemes(line));
    }
  });

  test('many entities are spread over parts, so none loses its formatting', () => {
    const parts = accepted('**a** '.repeat(250));
    expect(parts.map(({ formatted }) => parseHtml(formatted).entities)).toEqual([100, 100, 50]);
  });

  test('long links fit in both forms', () => {
    const url = `https://a.b/${'c&'.repeat(400)}`;
    const parts = accepted(`[d](${url})\n`.repeat(30));
    expect(parts.flatMap(({ formatted }) => parseHtml(formatted).links)).toEqual(Array(30).fill(url));
  });

  test('a paragraph too tangled to parse goes as written, and spoils no other', () => {
    const tangle = '*a '.repeat(10_000).trim();
    expect(joined(accepted(`**Title**\n\n${tangle}`), 'formatted')).toBe(`<b>Title</b>\n\n${tangle}`);
  });

  test.each(['> ', '- ', '*', '[a](', '> a\nb\n', 'http://a.b/(', '|a|\n|-|\n', '"', '\u0301', '\ud83d'])(
    'a flood of %j keeps its letters',
    (piece) => {
      const letters = (text) => text.replace(/[^x]/g, '');
      for (const length of [3000, 99_000, 1_000_000]) {
        const markdown = `${piece.repeat(length / piece.length)}x`;
        expect(letters(joined(accepted(markdown), 'text'))).toBe('x');
      }
    },
  );
});
