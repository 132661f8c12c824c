import { toMarkdown } from './parts/markdown.ts';
import { runReader, utf8 } from './parts/reader.ts';

await runReader('HTML', (bytes) => toMarkdown(utf8(bytes)));
