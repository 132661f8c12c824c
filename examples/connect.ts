// What the examples share. Make a token on the web app's Account page, and set it as HOLDFAST_API_TOKEN.
import { createClient } from 'holdfast';

export const holdfast = createClient({
  url: process.env.HOLDFAST_URL ?? 'http://127.0.0.1:8480',
  token: process.env.HOLDFAST_API_TOKEN,
});

/** Sends a message, and yields what happens in its task until that has closed. */
export async function* send(id: string, text: string) {
  const { taskId } = await holdfast.call('POST /conversations/:id/messages', { params: { id }, body: { text } });
  for await (const update of holdfast.follow(id)) {
    if (update.taskId !== taskId) continue;
    if (update.type === 'task_closed') return;
    yield update;
  }
}
