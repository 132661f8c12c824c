import type { Mark } from '../kit/markdown/runs.ts';
import { asMarkup } from '../kit/markdown/split.ts';

/** Telegram counts code points, so counting UTF-16 units errs on the safe side. */
const MAX_LENGTH = 4096;
const MAX_BYTES = 32_768;
/** Telegram silently drops the formatting past this many. */
const MAX_ENTITIES = 100;

const TAGS = { bold: 'b', italic: 'i', struck: 's', code: 'code', quote: 'blockquote', listing: 'pre' };

const escapeHtml = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');

function tags(mark: Mark): [string, string] {
  if (mark.kind === 'link') return [`<a href="${escapeHtml(mark.url)}">`, '</a>'];
  if (mark.kind === 'listing' && mark.language) {
    return [`<pre><code class="language-${escapeHtml(mark.language)}">`, '</code></pre>'];
  }
  return [`<${TAGS[mark.kind]}>`, `</${TAGS[mark.kind]}>`];
}

/** Renders Markdown as Telegram's HTML. */
export const split = asMarkup({
  maxLength: MAX_LENGTH,
  escape: escapeHtml,
  tags,
  fits: ({ plain, bytes, entities }) => plain.length <= MAX_LENGTH && bytes <= MAX_BYTES && entities <= MAX_ENTITIES,
});
