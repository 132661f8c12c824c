// Block Kit, as far as a bot needs it: what Slack takes, what it shows, and whom it notifies.
import { z } from 'zod';

const style = z
  .strictObject({ bold: z.boolean(), italic: z.boolean(), strike: z.boolean(), code: z.boolean() })
  .partial();

const Leaf = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string().min(1), style: style.optional() }),
  z.strictObject({ type: z.literal('link'), url: z.url(), text: z.string().optional(), style: style.optional() }),
  z.strictObject({ type: z.literal('broadcast'), range: z.enum(['here', 'channel', 'everyone']) }),
]);

const Box = z.strictObject({
  type: z.enum(['rich_text_section', 'rich_text_quote', 'rich_text_preformatted']),
  elements: z.array(Leaf).min(1),
});

const Button = z.strictObject({
  type: z.literal('button'),
  action_id: z.string().max(255),
  text: z.strictObject({
    type: z.literal('plain_text'),
    text: z.string().min(1).max(75),
    emoji: z.boolean().optional(),
  }),
  value: z.string().min(1).max(2000),
});

const Buttons = z
  .array(Button)
  .min(1)
  .max(25)
  .refine((buttons) => new Set(buttons.map(({ action_id }) => action_id)).size === buttons.length);

export const Blocks = z
  .array(
    z.discriminatedUnion('type', [
      z.strictObject({ type: z.literal('rich_text'), elements: z.array(Box).min(1) }),
      z.strictObject({ type: z.literal('actions'), elements: Buttons }),
    ]),
  )
  .max(50);

export function render(blocks: z.infer<typeof Blocks>) {
  const boxes = blocks.flatMap((block) => (block.type === 'rich_text' ? block.elements : []));
  const actions = blocks.flatMap((block) => (block.type === 'actions' ? block.elements : []));
  const lines = boxes.map(({ elements }) => elements.map((leaf) => leaf.text ?? leaf.url ?? `@${leaf.range}`).join(''));
  return {
    text: lines.map((line) => line.replace(/\n$/, '')).join('\n'),
    actions,
    buttons: actions.map(({ text }) => text.text),
    broadcasts: boxes.some(({ elements }) => elements.some(({ type }) => type === 'broadcast')),
  };
}

/** An edit with no `parse` of its own is read as a client's text is. */
export function notifiesEveryone(method: string, { text = '', parse, link_names }: Record<string, string>): boolean {
  const readsNames = link_names === 'true' || (parse ?? (method === 'chat.update' ? 'full' : 'none')) === 'full';
  return /<!(here|channel|everyone|subteam)/.test(text) || (readsNames && /@(here|channel|everyone)\b/.test(text));
}
