import { narrowed } from '../access/rights.ts';
import type { Db } from '../store/database.ts';

export type Conversation = Awaited<ReturnType<typeof readConversation>>;

/** A conversation with the choices of its chat. */
export async function readConversation(db: Db, conversationId: string) {
  const conversation = await db
    .selectFrom('conversations')
    .innerJoin('chats', 'chats.id', 'conversations.chatId')
    .innerJoin('profiles', 'profiles.name', 'chats.profile')
    .select(['conversations.id', 'prompt', 'firstTurn', 'summaryTurn', 'measured', 'delegate'])
    .select(['route', 'routeIsUnlisted', 'mode', 'rules', 'chats.profile as profileName', 'definition as profile'])
    .where('conversations.id', '=', conversationId)
    .executeTakeFirstOrThrow();
  return { ...conversation, profile: narrowed(conversation.profile, conversation.delegate) };
}
