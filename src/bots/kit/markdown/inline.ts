import type { MarkedToken, Token, Tokens } from 'marked';
import { builtIn } from './lex.ts';
import { BOLD, CODE, ITALIC, isBlank, link, type Marks, type Run, STRUCK, within } from './runs.ts';

const MAX_URL_LENGTH = 2000;

/** marked decodes numeric references itself. Other names are left as written. */
const ENTITIES = new Map(Object.entries({ lt: '<', gt: '>', amp: '&', quot: '"', apos: "'", nbsp: '\u00a0' }));

export const checkbox = (checked?: boolean) => (checked ? '☑' : '☐');

export function inline(tokens: Token[], marks: Marks): Run[] {
  return builtIn(tokens).flatMap((token) => inlineToken(token, marks));
}

function inlineToken(token: MarkedToken, marks: Marks): Run[] {
  switch (token.type) {
    case 'strong':
      return inline(token.tokens, within(marks, BOLD));
    case 'em':
      return inline(token.tokens, within(marks, ITALIC));
    case 'del':
      if (token.raw.startsWith('~~')) return inline(token.tokens, within(marks, STRUCK));
      // Single tildes are far more often ranges ("5~10 or 20~30") than a strike.
      return [{ text: '~', marks }, ...inline(token.tokens, marks), { text: '~', marks }];
    case 'codespan':
      return [{ text: token.text, marks: within(marks, CODE) }];
    case 'link':
    case 'image':
      return linked(token, marks);
    case 'br':
      return [{ text: '\n', marks }];
    case 'checkbox':
      return []; // The list item's bullet shows it.
    case 'escape':
      return [{ text: token.text, marks }];
    case 'text':
      return [{ text: token.text.replace(/&(\w{2,4});/g, (written, name) => ENTITIES.get(name) ?? written), marks }];
    default:
      return [{ text: token.raw, marks }];
  }
}

function linked(token: Tokens.Link | Tokens.Image, marks: Marks): Run[] {
  const { href, text, tokens, title } = token;
  // Messengers find bare addresses by themselves.
  if ('autolink' in token && token.autolink) return [{ text, marks }];

  // Code, as in handlers[name](args).
  if (/^\w+$/.test(href) && !title) return [{ text: token.raw, marks }];

  const titled = title ? [{ text: ` "${title}"`, marks }] : [];
  if (isBlank(text) || text === href) return [{ text: href, marks }, ...titled];

  const url = webAddress(href);
  const linkMarks = url ? within(marks, link(url)) : marks;
  const target = linkMarks === marks && href ? [{ text: ` (${href})`, marks }] : [];
  return [...inline(tokens, linkMarks), ...target, ...titled];
}

/** Only a web address may hide behind text: a tg: link can mention a person or set off an action in the app. */
function webAddress(href: string) {
  const url = URL.parse(href);
  if (!url || !['http:', 'https:'].includes(url.protocol)) return undefined;
  // Telegram drops a link to a host such as localhost without a trace.
  return url.hostname.includes('.') && url.href.length <= MAX_URL_LENGTH ? url.href : undefined;
}
