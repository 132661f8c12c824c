import { toMarkdown } from './markdown.ts';
import { runReader, utf8 } from './reader.ts';

await runReader('HTML', (bytes) => toMarkdown(utf8(bytes)));
