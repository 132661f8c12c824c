import { LAYERS, profileFrom } from '../access/profiles.ts';
import type { Db } from '../store/database.ts';

export type Conversation = Awaited<ReturnType<typeof readConversation>>;

/** A conversation with the choices of its chat. */
export async function readConversation(db: Db, conversationId: string) {
  const { layers, ...conversation } = await db
    .selectFrom('conversations')
    .innerJoin('chats', 'chats.id', 'conversations.chatId')
    .select(['conversations.id', 'prompt', 'firstTurn', 'summaryTurn', 'measured', 'delegate'])
    .select(['route', 'routeIsUnlisted', 'mode', 'effort', 'instructions', 'rules', 'isGroup', LAYERS.as('layers')])
    .where('conversations.id', '=', conversationId)
    .executeTakeFirstOrThrow();
  return { ...conversation, profileName: layers.name, profile: profileFrom(layers, conversation.delegate) };
}
