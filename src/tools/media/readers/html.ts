import { declaredInPage, decode, noteOnEncoding, UTF8 } from '../../../system/encoding.ts';
import { toMarkdown } from './parts/markdown.ts';
import { runReader, Unreadable } from './parts/reader.ts';

await runReader('HTML', (bytes) => {
  const declared = declaredInPage(bytes);
  // A page still says UTF-8 after an editor has saved it otherwise.
  const page = decode(bytes, declared === UTF8 ? undefined : declared);
  if (!page) throw new Unreadable('it is binary, whatever its name says');
  const markdown = toMarkdown(page.text);
  return noteOnEncoding(page.encoding, markdown) + markdown;
});
