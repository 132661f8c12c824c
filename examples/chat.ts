// One question and its answer: node examples/chat.ts "Why is the sky blue?"
import { holdfast, send } from './connect.ts';

const { id } = await holdfast.call('POST /conversations', { body: { mode: 'chat' } });
for await (const update of send(id, process.argv[2] ?? 'Why is the sky blue?')) {
  if (update.type === 'message') console.log(update.text);
}
