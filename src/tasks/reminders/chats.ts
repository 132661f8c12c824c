import type { Db } from '../../store/database.ts';
import type { Change } from '../change.ts';
import { type Chat, lockChatAt, placeOfChat } from '../chats.ts';
import { entitle } from '../submit.ts';

const TITLE = 'Reminders';

/** Messenger chats with one person, oldest first. */
export function directChats(db: Db) {
  return db
    .selectFrom('chats')
    .innerJoin('identities', (join) =>
      join.onRef('identities.channel', '=', 'chats.channel').onRef('externalId', '=', 'address'),
    )
    .selectAll('chats')
    .orderBy('chats.createdAt');
}

/** For a reminder that comes from no chat: the person's web chat of that name, which is made if need be. */
export async function chatForReminders(change: Change, personId: string): Promise<Chat> {
  const existing = await change.db
    .selectFrom('chats')
    .innerJoin('conversations', 'conversations.id', 'chats.conversationId')
    .selectAll('chats')
    .where((eb) => eb.and({ personId, channel: 'web', 'conversations.title': TITLE }))
    .orderBy('chats.createdAt')
    .executeTakeFirst();
  if (existing) return existing;

  const chat = await lockChatAt(change, { channel: 'web', address: null, personId });
  await entitle(change.db, placeOfChat(chat), TITLE);
  return chat;
}
