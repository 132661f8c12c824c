// Prints an answer as it is written: node examples/streaming.ts "Tell me a story."
import { holdfast, send } from './connect.ts';

const { id } = await holdfast.call('POST /conversations', { body: { mode: 'chat' } });
let shown = '';
for await (const update of send(id, process.argv[2] ?? 'Tell me a story.')) {
  // Deltas are not stored, so some may be missed. The message has the whole text.
  if (update.type === 'reply_delta' && update.part === 'text' && update.offset === shown.length) {
    process.stdout.write(update.text);
    shown += update.text;
  }
  if (update.type === 'message')
    console.log(update.text.startsWith(shown) ? update.text.slice(shown.length) : `\n${update.text}`);
}
