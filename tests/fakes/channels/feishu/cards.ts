// Cards of schema 2.0, as far as a bot needs them: what Feishu takes, and what it shows.
import { z } from 'zod';

export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

const plainText = (max: number) =>
  z.strictObject({ tag: z.literal('plain_text'), content: z.string().min(1).max(max) });

const Button = z.strictObject({
  tag: z.literal('button'),
  text: plainText(100),
  behaviors: z.tuple([z.strictObject({ type: z.literal('callback'), value: z.looseObject({}) })]),
});

const Column = z.strictObject({ tag: z.literal('column'), width: z.string(), elements: z.array(Button) });

const Card = z.strictObject({
  schema: z.literal('2.0'),
  config: z.looseObject({ update_multi: z.literal(true) }),
  body: z.strictObject({
    elements: z.array(
      z.discriminatedUnion('tag', [
        z.strictObject({ tag: z.literal('markdown'), content: z.string() }),
        z.strictObject({ tag: z.literal('div'), text: plainText(30_000) }),
        z.strictObject({ tag: z.literal('column_set'), flex_mode: z.string(), columns: z.array(Column) }),
      ]),
    ),
  }),
});

export function render(content: string) {
  const refusal = (why: string) => new Refusal(230099, `Failed to create card content, ext=${why}`);
  const elements = Card.safeParse(JSON.parse(content)).data?.body.elements;
  if (!elements) throw refusal('parse card json err');

  const markdown = elements.map((element) => element.content ?? '').join('');
  const prose = markdown.replace(/```.*?```/gs, '');
  if (prose.match(/^\|? *:?-+:? *\|/gm)?.length > 5) throw refusal('ErrCode: 11310; card table number over limit');
  if (/!\[[^\]]*\]\((?!img_)/.test(prose)) throw refusal('ErrCode: 200570; card contains invalid image keys');

  const actions = elements.flatMap(({ columns = [] }) => columns.flatMap((column) => column.elements));
  return {
    text: elements.map((element) => element.content ?? element.text?.content ?? '').join(''),
    actions,
    buttons: actions.map(({ text }) => text.content),
    mentionsEveryone: /<at\s[^>]*\ball\b/i.test(markdown),
  };
}
