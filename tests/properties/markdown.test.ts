import { expect, test } from 'vitest';
import { asMarkdown } from '../../src/bots/kit/markdown/split.ts';
import { split } from '../../src/bots/telegram/split.ts';
import { parseHtml, readText } from '../fakes/telegram/text.ts';
import { forAll, several } from '../harness/property.ts';

const NOISE = ['*', '**', '_', '`', '<', '>', '&', '@', '[', ']', '(', '|', '\\', '~', '<b>', '👩‍💻', '日本', '\n'];

/** Markdown, well-formed and not, in which every word is a different number. */
function randomMarkdown(random) {
  const { pick } = random;
  const some = (most, make, between) => several(random, 1, most, make).join(between);

  const words = [];
  const word = () => words[words.push(`w${words.length}z`) - 1];
  const span = () =>
    pick([
      word,
      word,
      () => pick(NOISE),
      () => `**${phrase(3)}**`,
      () => `_${phrase(2)}_`,
      () => `\`${word()}\``,
      () => `[${phrase(2)}](${pick(['https://a.b/', './', 'tg://'])}${word()})`,
    ])();
  const phrase = (most) => some(most, span, ' ');
  const row = () => `|${some(3, () => phrase(2), '|')}|`;
  const block = () =>
    pick([
      () => phrase(20),
      () => phrase(300),
      () => some(1500, word, ' '),
      () => `## ${phrase(4)}`,
      () => `\`\`\`js\n${some(150, () => phrase(3), '\n')}${pick(['\n```', ''])}`,
      () => block().replace(/^/gm, '> '),
      () => some(2, () => `${pick(['- ', '1. ', '- [x] '])}${block().replaceAll('\n', '\n   ')}`, '\n'),
      () => `|${word()}|${word()}|${word()}|\n|-|-|-|\n${some(20, row, '\n')}`,
    ])();

  return { markdown: some(6, block, pick(['\n', '\n\n'])), words };
}

const wordsIn = (texts: string[]) => texts.join('').match(/w\d+z/g) ?? [];

function lost(words: string[], texts: string[]) {
  const found = new Set(wordsIn(texts));
  return words.filter((word) => !found.has(word));
}

test('Telegram accepts both forms of every part, which are the same each time and lose no word', () =>
  forAll({ cases: 30, covers: ['several parts'] }, (random, saw) => {
    const { markdown, words } = randomMarkdown(random);
    const parts = split(markdown);
    if (parts.length > 1) saw('several parts');

    for (const { plain, formatted } of parts) {
      readText('message', plain);
      readText('message', formatted, 'HTML');
      expect(parseHtml(formatted).entities).toBeLessThanOrEqual(100);
    }
    const shown = parts.map(({ formatted }) => parseHtml(formatted));
    expect(lost(words, [...shown.map(({ text }) => text), ...shown.flatMap(({ links }) => links)])).toEqual([]);
    expect(
      lost(
        words,
        parts.map(({ plain }) => plain),
      ),
    ).toEqual([]);
    expect(split(markdown)).toEqual(parts);
  }));

test('under any limit, Markdown fits, is defused, and loses no word', () =>
  forAll({ cases: 20, covers: ['code is cut'] }, (random, saw) => {
    const { markdown, words } = randomMarkdown(random);
    const [unit, most] = [random.pick(['chars', 'bytes']), random.between(500, 4000)];
    const splitter = asMarkdown({ [unit]: most }, (text) => text.replaceAll('@', '@\u200B'));
    const asWritten = splitter(markdown).map((part) => part.formatted);

    for (const text of asWritten) {
      expect(unit === 'chars' ? text.length : Buffer.byteLength(text)).toBeLessThanOrEqual(most);
      expect([text.isWellFormed(), /\S/.test(text), /@(?!\u200B)/.test(text)]).toEqual([true, true, false]);
    }
    expect(wordsIn(asWritten)).toEqual(words);

    if (asWritten.slice(1).some((text) => text.startsWith('```js\n'))) saw('code is cut');
    expect(asWritten.filter(endsInCode)).toEqual([]);
  }));

function endsInCode(markdown: string): boolean {
  const fences = markdown.match(/^ *```[^`\n]*$/gm) ?? [];
  return fences.reduce((isInside, fence) => !isInside || fence.trim() !== '```', false);
}
