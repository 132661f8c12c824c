import { toMarkdown } from './parts/markdown.ts';
import { runReader } from './parts/reader.ts';
import { textOf } from './parts/text.ts';

await runReader('HTML', (bytes) => toMarkdown(textOf(bytes)));
