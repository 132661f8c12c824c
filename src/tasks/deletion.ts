import { stopBackgroundJobs } from './background-jobs.ts';
import { type Change, topOf } from './change.ts';
import { type Chat, startConversation } from './chats.ts';
import { liveTasksOf, stopTask } from './control/stop.ts';
import { readTask } from './task-rows.ts';

/**
 * Stops a conversation's work and deletes it. A chat with no address goes with its last conversation: returns whether
 * it did, as its workspace is then nobody's. The caller holds the chat's lock.
 */
export async function deleteConversation(change: Change, chat: Chat, conversationId: string): Promise<boolean> {
  const { db } = change;
  // Queued ones first, so that no stop opens another.
  for (const task of (await liveTasksOf(db, chat.id)).sort(
    (a, b) => Number(a.state === 'open') - Number(b.state === 'open'),
  )) {
    if (topOf(task).conversationId === conversationId) await stopTask(change, await readTask(db, task.id));
  }
  await stopBackgroundJobs(change, chat.id, { conversationId });
  const below = db
    .selectFrom('tasks')
    .select('conversationId')
    .distinct()
    .where('rootConversationId', '=', conversationId);
  for (const child of await below.where('chatId', '=', chat.id).execute())
    await stopBackgroundJobs(change, chat.id, child);

  const other = await db
    .selectFrom('conversations')
    .select('id')
    .where('chatId', '=', chat.id)
    .where('id', '!=', conversationId)
    .where('parentId', 'is', null)
    .executeTakeFirst();
  if (!other && !chat.address) {
    await db.deleteFrom('chats').where('id', '=', chat.id).execute();
    return true;
  }
  const current = chat.conversationId === conversationId ? await startConversation(change, chat) : chat;
  // A reminder or a command's reply that is still on its way belongs to the chat.
  await db
    .updateTable('outbox')
    .set({ conversationId: current.conversationId })
    .where((eb) => eb.and({ chatId: chat.id, conversationId, state: 'pending' }))
    .where('taskId', 'is', null)
    .execute();
  await db.deleteFrom('conversations').where('id', '=', conversationId).execute();
  return false;
}
