import { decoderOf } from '../../../system/charsets.ts';
import { toMarkdown } from './parts/markdown.ts';
import { runReader } from './parts/reader.ts';

// The command line names the encoding after the file.
await runReader('HTML', (bytes) => toMarkdown(decoderOf(process.argv[3] ?? '').decode(bytes)));
