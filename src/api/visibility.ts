import type { Person } from '../access/people.ts';
import { isManagedBy } from '../access/records/index.ts';
import type { Db } from '../store/database.ts';
import { found, Refusal } from './refusal.ts';

/**
 * The one rule for who sees what: an admin every chat, a manager every group and its topics, and everyone their own
 * private chats. A group is not the own of whoever first wrote there. All else is reached through this.
 */
export function chatsVisibleTo(db: Db, person: Person) {
  return db
    .selectFrom('chats')
    .where((eb) => eb.or([isManagedBy(person), eb.and({ 'chats.personId': person.id, 'chats.isGroup': false })]));
}

export async function findChat(db: Db, person: Person, id: string) {
  return found(await chatsVisibleTo(db, person).selectAll().where('id', '=', id).executeTakeFirst(), 'chat');
}

export async function findConversation(db: Db, person: Person, id: string) {
  const place = await chatsVisibleTo(db, person)
    .innerJoin('conversations', 'conversations.chatId', 'chats.id')
    .select(['conversations.id as conversationId', 'chatId', 'parentId'])
    .where('conversations.id', '=', id)
    .executeTakeFirst();
  return found(place, 'conversation');
}

export async function findWritableConversation(db: Db, person: Person, id: string) {
  const { parentId, ...place } = await findConversation(db, person, id);
  if (parentId) throw new Refusal(409, "This is a sub-agent's conversation. Only its parent writes to it.");
  return place;
}
