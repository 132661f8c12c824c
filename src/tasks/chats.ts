import type { Updateable } from 'kysely';
import { assureMay } from '../access/may.ts';
import { dbOf, json, type Store, type Tables } from '../store/database.ts';
import type { Change, LockedChat } from './change.ts';
import { addConversation } from './conversations.ts';
import { type Chat, placeOfChat } from './place.ts';

export function readChat(store: Store, chatId: string): Promise<Chat> {
  return dbOf(store).selectFrom('chats').selectAll().where('id', '=', chatId).executeTakeFirstOrThrow();
}

export function findChatAt(store: Store, channel: string, address: string): Promise<Chat | undefined> {
  return dbOf(store)
    .selectFrom('chats')
    .selectAll()
    .where((eb) => eb.and({ channel, address }))
    .executeTakeFirst();
}

async function updateChat(chat: LockedChat, changes: Updateable<Tables['chats']>): Promise<void> {
  const row = dbOf(chat).updateTable('chats').where('id', '=', chat.id);
  // The id is set too, as there may be no other change.
  Object.assign(
    chat,
    await row
      .set({ ...changes, id: chat.id })
      .returningAll()
      .executeTakeFirstOrThrow(),
  );
}

/** For what its messenger or the settings say of a chat. */
export function noteChat(
  chat: LockedChat,
  facts: Partial<Pick<Chat, 'address' | 'title' | 'personId' | 'isPermanent'>>,
) {
  return updateChat(chat, facts);
}

/** For good, as what was read may be in the workspace or in memory by then. */
export function noteAccountRead(chat: LockedChat): Promise<void> {
  return updateChat(chat, { hasReadAccounts: true });
}

/** The chat stays readable in the web app, and nothing more is sent for it. */
export async function dropAddress(chat: LockedChat): Promise<void> {
  await updateChat(chat, { address: null });
  await dbOf(chat).deleteFrom('outbox').where('chatId', '=', chat.id).execute();
}

/** For a chat that its messenger has given a new address. All that belongs to it hangs on its id, and so stays. */
export async function moveChat(change: Change, channel: string, from: string, to: string): Promise<void> {
  const seen = await findChatAt(change, channel, from);
  const chat = seen && (await change.lock(seen.id));
  if (chat?.address !== from) return;
  const upstart = await findChatAt(chat, channel, to);
  if (upstart) await dropAddress(await change.lock(upstart.id));
  await updateChat(chat, { address: to });
  // Messages are numbered anew there, so an old reference would name some other message.
  await dbOf(chat).updateTable('outbox').set({ ref: null }).where('chatId', '=', chat.id).execute();
}

/** Makes an empty conversation the chat's current one. A task that is open in the old one goes on. */
export async function startConversation(chat: LockedChat): Promise<void> {
  chat.emit(placeOfChat(chat), { type: 'session_end' });
  await makeCurrent(chat, await addConversation(chat));
  chat.emit(placeOfChat(chat), { type: 'session_start' });
}

export function makeCurrent(chat: LockedChat, conversationId: string): Promise<void> {
  return updateChat(chat, { conversationId });
}

export interface RouteChoice {
  route: string;
  routeIsUnlisted: boolean;
}

type Choices = Partial<Pick<Chat, 'route' | 'routeIsUnlisted' | 'mode' | 'effort' | 'instructions' | 'rules'>>;

/** They take effect at the next step, also in a running task. Instructions and rules steer everyone's tasks. */
export async function setChoices(chat: LockedChat, { rules, ...choices }: Choices): Promise<void> {
  if (rules || choices.instructions !== undefined) assureMay(chat.actor, 'shape', chat);
  await updateChat(chat, { ...choices, rules: rules && json(rules.map(chat.oversight.mask)) });
  if (!choices.route) return;
  const open = dbOf(chat).updateTable('tasks').where('chatId', '=', chat.id).where('state', '=', 'open');
  await open.set({ fallbackRoute: null, trouble: null }).execute();
}
