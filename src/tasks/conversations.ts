import type { Db } from '../store/database.ts';

export type Conversation = Awaited<ReturnType<typeof readConversation>>;

/** A conversation with the choices of its chat. */
export function readConversation(db: Db, conversationId: string) {
  return db
    .selectFrom('conversations')
    .innerJoin('chats', 'chats.id', 'conversations.chatId')
    .innerJoin('profiles', 'profiles.name', 'chats.profile')
    .select(['conversations.id', 'prompt', 'firstTurn', 'summaryTurn', 'measured'])
    .select(['route', 'routeIsUnlisted', 'mode', 'rules', 'chats.profile as profileName', 'definition as profile'])
    .where('conversations.id', '=', conversationId)
    .executeTakeFirstOrThrow();
}
