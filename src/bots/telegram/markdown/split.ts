import type { Part } from '../../../contracts/channel.ts';
import { blocks } from './blocks.ts';
import { lex } from './lex.ts';
import { pack } from './pack.ts';

/** Stands in for a text with nothing to see, which Telegram would refuse. */
const NOTHING: Part = { formatted: '…', plain: '…' };

/** Renders Markdown as Telegram's HTML, in parts that are each valid alone. What cannot be rendered goes as written. */
export function split(markdown: string): Part[] {
  const rendered = pack(blocks(lex(markdown) ?? [], []));
  if (rendered.length > 0) return rendered;

  const asWritten = pack([{ text: markdown, marks: [] }]);
  return asWritten.length > 0 ? asWritten : [NOTHING];
}
