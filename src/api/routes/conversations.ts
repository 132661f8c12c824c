import { sql } from 'kysely';
import type { Person } from '../../access/people.ts';
import { amendBinding } from '../../access/records/index.ts';
import { chooseRoute } from '../../agent/routes.ts';
import { allCommands } from '../../bots/commands/index.ts';
import type { ConversationSummary } from '../../contracts/api/conversations.ts';
import type { Received } from '../../contracts/api/index.ts';
import type { Models } from '../../models/index.ts';
import { announce } from '../../store/announcements.ts';
import type { Change } from '../../tasks/change.ts';
import { type Chat, lockChat, lockChatAt, setChoices } from '../../tasks/chats.ts';
import { deleteConversation } from '../../tasks/deletion.ts';
import { feedChanges } from '../changes.ts';
import { describeConversation, listConversations } from '../conversation-views.ts';
import { streamEvents } from '../event-stream.ts';
import { grantable } from '../mounting.ts';
import type { ApiParts } from '../parts.ts';
import { Refusal } from '../refusal.ts';
import type { Router } from '../router.ts';
import { findConversation, findWritableConversation } from '../visibility.ts';

type Choices = Omit<Received<'PATCH /conversations/:id', 'body'>, 'title'>;

async function choose(
  change: Change,
  chat: Chat,
  person: Person,
  models: Models,
  { route, profile, ...rest }: Choices,
): Promise<void> {
  if (profile !== undefined) await amendBinding(change.db, { ...person, via: 'web' }, chat.id, { profile });
  await setChoices(change, chat, { ...(route && chooseRoute(models, person, route)), ...rest });
}

export function conversationRoutes(route: Router, parts: ApiParts): void {
  const { tasks, models, sandbox, announcements, settings } = parts;
  const { db } = tasks;
  const changed = (conversationId: string) => announce(db, { topic: 'events', conversationId, opened: false });
  const withProject = <Of extends ConversationSummary>(conversation: Of): Of =>
    conversation.channel === 'terminal'
      ? { ...conversation, project: sandbox.workspace(conversation.chatId).project }
      : conversation;

  route('GET /choices', async () => {
    const profiles = await db
      .selectFrom('records')
      .select('key as name')
      .where('kind', '=', 'profile')
      .orderBy(sql`key = 'default'`, 'desc')
      .orderBy('key')
      .execute();
    const maxUploadBytes = settings().OXIDE_WEB_CHAT_UPLOAD_MAX_MB * 2 ** 20;
    const transcribes = settings().AUDIO_STT_BASE_URL !== undefined;
    return {
      routes: models.routes('main'),
      profiles: profiles.map(({ name }) => name),
      commands: allCommands(parts),
      maxUploadBytes,
      transcribes,
    };
  });

  route('GET /conversations', async ({ person, query }) => {
    const page = await listConversations(db, person, query);
    return { ...page, items: page.items.map(withProject) };
  });

  route('GET /conversations/changes', ({ person, reply }) =>
    streamEvents(feedChanges(db, announcements, person), reply),
  );

  route('POST /conversations', async ({ person, request, body: { channel, sandbox: asked, ...choices } }) => {
    const terms = asked && grantable(sandbox, request.caller, asked);
    const id = await tasks.transact(async (change) => {
      const chat = await lockChatAt(change, { channel, address: null, personId: person.id });
      await choose(change, chat, person, models, choices);
      if (terms) sandbox.projects?.grant(chat.id, terms);
      return chat.conversationId;
    });
    return describeConversation(db, models, person, id);
  });

  route('GET /conversations/:id', async ({ person, params }) =>
    withProject(await describeConversation(db, models, person, params.id)),
  );

  route('PATCH /conversations/:id', async ({ person, params: { id }, body: { title, ...choices } }) => {
    const { chatId } = await findWritableConversation(db, person, id);
    await tasks.transact(async (change) => {
      await choose(change, await lockChat(change, chatId), person, models, choices);
      if (title) await change.db.updateTable('conversations').set({ title }).where('id', '=', id).execute();
    });
    await changed(id);
    return describeConversation(db, models, person, id);
  });

  route('DELETE /conversations/:id', async ({ person, params: { id } }) => {
    const { chatId } = await findWritableConversation(db, person, id);
    const chatIsGone = await tasks.transact(async (change) => {
      const chat = await lockChat(change, chatId);
      if (chat.isPermanent) throw new Refusal(409, "Life Mode's conversation is permanent.");
      return deleteConversation(change, chat, id);
    });
    await changed(id);
    if (chatIsGone) {
      await sandbox.workspace(chatId).recreate();
      sandbox.projects?.forget(chatId);
    }
    return {};
  });

  route('POST /conversations/:id/read', async ({ person, params: { id } }) => {
    const { conversationId } = await findConversation(db, person, id);
    await db
      .insertInto('reads')
      .values({ conversationId, personId: person.id })
      .onConflict((conflict) => conflict.columns(['conversationId', 'personId']).doUpdateSet({ at: sql`now()` }))
      .execute();
    return {};
  });
}
