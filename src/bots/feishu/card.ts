// Every text goes as a card, the one kind of message that takes buttons and any number of edits.

import type { Button, TextMessage } from '../../contracts/channel.ts';
import { oneLine, shorten } from '../../text/markdown.ts';
import { INVISIBLE } from '../kit/markdown/images.ts';
import type { Marks } from '../kit/markdown/runs.ts';
import { asMarkdown } from '../kit/markdown/split.ts';

/** A request holds 30 KB. The card is JSON within JSON there, so a quotation mark takes four bytes. */
const MAX_BYTES = 6000;
const MAX_LABEL_CHARS = 100;
const SUMMARY_CHARS = 60;

const MENTION = /<(?=\s*(?:at|person)\b)/gi;
const CODE_OR_MARKUP = /(`[^`]+`)|<(?!https?:)(?=[a-z/])|!(?=\[)/gi;

/**
 * Feishu's Markdown has tags, one of which mentions everyone, and it refuses an image that it does not hold. An
 * invisible character makes a tag text, and an image a link. Code stays as written, save for what could be a mention.
 */
function defuse(text: string, marks: Marks): string {
  const harmless = text.replace(/[^\P{Cc}\n\t]/gu, '').replace(MENTION, `<${INVISIBLE}`);
  if (marks.length > 0) return harmless;
  return harmless.replace(CODE_OR_MARKUP, (found, code) => code ?? found + INVISIBLE);
}

export const split = asMarkdown({ bytes: MAX_BYTES }, defuse);

/** A press names neither its thread nor its kind of chat, so each button carries the address. */
function rowOf(buttons: Button[], address: string) {
  const columns = buttons.map(({ label, data }) => ({
    tag: 'column',
    width: 'auto',
    elements: [
      {
        tag: 'button',
        text: { tag: 'plain_text', content: shorten(label, MAX_LABEL_CHARS) },
        behaviors: [{ type: 'callback', value: { data, address } }],
      },
    ],
  }));
  return { tag: 'column_set', flex_mode: 'flow', columns };
}

export function cardOf({ part, buttons = [] }: TextMessage, address: string, form: 'formatted' | 'plain'): string {
  const text =
    form === 'formatted'
      ? { tag: 'markdown', content: part.formatted }
      : { tag: 'div', text: { tag: 'plain_text', content: part.plain } };
  return JSON.stringify({
    schema: '2.0',
    config: {
      update_multi: true,
      enable_forward: buttons.length === 0,
      summary: { content: oneLine(part.plain, SUMMARY_CHARS) },
    },
    body: { elements: buttons.length > 0 ? [text, rowOf(buttons, address)] : [text] },
  });
}
