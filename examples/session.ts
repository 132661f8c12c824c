// Several turns of one conversation. Holdfast keeps the history, and compacts it when it grows.
import { holdfast, send } from './connect.ts';

const { id } = await holdfast.call('POST /conversations', { body: { mode: 'chat' } });
for (const text of ['My favourite number is 17.', 'What is twice my favourite number?']) {
  console.log(`> ${text}`);
  for await (const update of send(id, text)) if (update.type === 'message') console.log(update.text);
}
