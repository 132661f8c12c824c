import { sql } from 'kysely';
import { BOT_LETS_IN } from '../../access/rights.ts';
import type { Db } from '../../store/database.ts';
import type { Change } from '../change.ts';
import { type Chat, lockChatAt, placeOfChat } from '../chats.ts';
import { entitle } from '../intake/submit.ts';

const TITLE = 'Reminders';

/** Messenger chats, best first: no topic before a topic, a messenger's first bot before a further one, then the oldest. */
export function messengerChats(db: Db) {
  return db
    .selectFrom('chats')
    .innerJoin('bots', 'bots.name', 'chats.channel')
    .selectAll('chats')
    .where('address', 'is not', null)
    .orderBy(sql`chats.parent_address is not null`)
    .orderBy(sql`bots.name <> bots.platform`)
    .orderBy('chats.createdAt');
}

/** Those with one person, whom their bot lets in. */
export function directChats(db: Db) {
  return messengerChats(db)
    .innerJoin('identities', (join) => join.onRef('identities.personId', '=', 'chats.personId').on(BOT_LETS_IN))
    .where('isGroup', '=', false);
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
