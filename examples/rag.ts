// Adds passages with metadata, searches them, and asks a question that the agent answers from them.
//   HOLDFAST_API_TOKEN=… node examples/rag.ts
import { createClient } from 'holdfast';

const client = createClient({
  url: process.env.HOLDFAST_URL ?? 'http://127.0.0.1:8480',
  token: process.env.HOLDFAST_API_TOKEN,
});

const source = 'handbook';
const passages = [
  { source, text: 'Refunds are paid within 14 days of a return.', metadata: { team: 'support' } },
  { source, text: 'A return needs the order number and the original box.', metadata: { team: 'warehouse' } },
  { source, text: 'Deployments happen on Tuesdays, after the stand-up.', metadata: { team: 'engineering' } },
];
await client.call('POST /passages', { body: { passages, replace: true } });

const question = 'When are refunds paid?';
const hits = await client.call('POST /passages/search', { body: { query: question, source, limit: 3 } });
for (const { text, metadata } of hits) console.log(`[${metadata.team}] ${text}`);

// The same passages are recalled into a task without being asked for.
const { id } = await client.call('POST /conversations');
await client.call('POST /conversations/:id/messages', { params: { id }, body: { text: question } });
for await (const update of client.follow(id)) {
  if (update.type === 'message') console.log(update.text);
  if (update.type === 'task_closed') break;
}
