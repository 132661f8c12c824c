import { expect, test } from 'vitest';
import { Blocks, notifiesEveryone, render } from '../../../tests/fakes/channels/slack/blocks.ts';
import { contentOf, split } from './blocks.ts';

const contents = (markdown: string, buttons?) =>
  split(markdown).map((part) => JSON.parse(JSON.stringify(contentOf({ part, buttons }))));

const text = (words: string, style?) => ({ type: 'text', text: words, style });

test('Markdown becomes rich text', () => {
  const [{ blocks }] = contents(
    '**Bold [docs](https://a.example/)** at https://b.example/x_y.\n> `a*b*`\n\n```sh\nrm *.o *.a\nls\n```\nDone',
  );
  expect(blocks[0].elements).toEqual([
    {
      type: 'rich_text_section',
      elements: [
        text('Bold ', { bold: true }),
        { type: 'link', url: 'https://a.example/', text: 'docs', style: { bold: true } },
        text(' at '),
        { type: 'link', url: 'https://b.example/x_y' },
        text('.\n'),
      ],
    },
    { type: 'rich_text_quote', elements: [text('a*b*', { code: true })] },
    { type: 'rich_text_section', elements: [text('\n')] },
    { type: 'rich_text_preformatted', elements: [text('rm *.o *.a\nls')] },
    { type: 'rich_text_section', elements: [text('Done')] },
  ]);
});

test('a mention of everyone shows as it was written, and notifies nobody', () => {
  const [content] = contents('<!channel> @here &lt;!everyone&gt;');
  expect(render(content.blocks)).toMatchObject({ text: '<!channel> @here <!everyone>', broadcasts: false });
  expect(notifiesEveryone('chat.update', content)).toBe(false);
});

test.each([
  '',
  '&'.repeat(9000),
  '长'.repeat(9000),
  '*a* '.repeat(900),
  '> a\n\n```\nb\n```\n'.repeat(90),
  '{"text":1}',
])('text %# gives only parts that Slack takes', (markdown) => {
  const buttons = Array.from({ length: 30 }, () => ({ label: 'x'.repeat(200), data: 'same' }));
  for (const content of contents(markdown, buttons)) {
    expect(render(Blocks.parse(content.blocks)).buttons).toHaveLength(30);
    expect(Buffer.byteLength(content.text)).toBeLessThanOrEqual(4000);
  }
});
