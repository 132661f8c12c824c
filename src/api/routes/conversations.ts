import { z } from 'zod';
import {
  ConversationRef,
  NewConversation,
  NewMessage,
  Press,
  Pressed,
  Stopped,
  Submitted,
} from '../../contracts/api.ts';
import type { Announcements } from '../../store/announcements.ts';
import type { Db } from '../../store/database.ts';
import { lockChat, lockChatAt } from '../../tasks/chats.ts';
import { press } from '../../tasks/press.ts';
import { stopChat } from '../../tasks/stop.ts';
import { submit } from '../../tasks/submit.ts';
import type { Tasks } from '../../tasks/tasks.ts';
import { Watch } from '../../tasks/watch.ts';
import { type App, ById } from '../app.ts';
import { streamEvents } from '../event-stream.ts';
import { found } from '../refusal.ts';

const EventNumber = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

async function findConversation(db: Db, id: string) {
  const conversation = await db
    .selectFrom('conversations')
    .select(['id as conversationId', 'chatId'])
    .where('id', '=', id)
    .executeTakeFirst();
  return found(conversation, 'conversation');
}

export function conversationRoutes(app: App, tasks: Tasks, announcements: Announcements): void {
  app.post(
    '/conversations',
    {
      schema: {
        summary: 'Start a conversation in a chat of its own',
        body: NewConversation.nullish(),
        response: { 201: ConversationRef },
      },
    },
    async ({ body, person }, reply) => {
      const where = { channel: body?.channel ?? 'api', address: null, personId: person.id };
      const chat = await tasks.transact((change) => lockChatAt(change, where));
      return reply.code(201).send({ id: chat.conversationId });
    },
  );

  app.post(
    '/conversations/:id/messages',
    {
      schema: {
        summary: 'Send a message, which joins the open task or opens one',
        params: ById,
        headers: z.object({ 'idempotency-key': z.string().min(1).max(200).optional() }),
        body: NewMessage,
        response: { 202: Submitted },
      },
    },
    async ({ params, headers, body, person }, reply) => {
      const place = await findConversation(tasks.db, params.id);
      const sourceId = `api/${place.conversationId}/${headers['idempotency-key'] ?? crypto.randomUUID()}`;
      const submitted = await tasks.transact(async (change) => {
        await lockChat(change, place.chatId);
        return submit(change, place, { sourceId, personId: person.id, kind: 'message', text: body.text });
      });
      return reply.code(202).send(submitted);
    },
  );

  app.post(
    '/conversations/:id/presses',
    { schema: { summary: "Press one of a message's buttons", params: ById, body: Press, response: { 200: Pressed } } },
    async ({ params, body, person }) => {
      const { chatId } = await findConversation(tasks.db, params.id);
      return {
        result: await tasks.transact(async (change) =>
          press(change, await lockChat(change, chatId), person.id, body.data),
        ),
      };
    },
  );

  app.post(
    '/conversations/:id/stop',
    {
      schema: {
        summary: "Stop every task and background job of the conversation's chat",
        params: ById,
        response: { 200: Stopped },
      },
    },
    async ({ params }) => {
      const { chatId } = await findConversation(tasks.db, params.id);
      return { stopped: await tasks.transact(async (change) => stopChat(change, await lockChat(change, chatId))) };
    },
  );

  app.get(
    '/conversations/:id/events',
    {
      schema: {
        summary: 'Follow a conversation as server-sent events, from after an event number',
        params: ById,
        querystring: z.object({ after: EventNumber.default(0) }),
        headers: z.object({ 'last-event-id': EventNumber.optional() }),
      },
    },
    async ({ params, query, headers, log }, reply) => {
      const { conversationId } = await findConversation(tasks.db, params.id);
      const watch = new Watch(tasks.db, announcements, { conversationId }, headers['last-event-id'] ?? query.after);
      await streamEvents(watch, reply.hijack().raw).catch((error: unknown) =>
        log.warn({ err: error }, 'An event stream broke off'),
      );
    },
  );
}
