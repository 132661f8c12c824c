import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { platformOf } from '../../bots/bot.ts';
import { commandContext } from '../../bots/commands/command.ts';
import { runCommand } from '../../bots/commands/index.ts';
import { commandIn } from '../../bots/kit/words.ts';
import { maskWithin } from '../../config/secrets.ts';
import { lastBotErrors } from '../../store/bot-errors.ts';
import { lockChat } from '../../tasks/chats.ts';
import type { ApiParts } from '../parts.ts';
import { found } from '../refusal.ts';
import type { Router } from '../router.ts';
import { findWritableConversation } from '../visibility.ts';

export function botRoutes(route: Router, parts: ApiParts): void {
  const { tasks, bots } = parts;

  route('GET /bots', async () => {
    const errors = await lastBotErrors(tasks.db);
    const summaries = bots.states().map(({ spec: { name, users, persona }, policy, health }) => ({
      name,
      users,
      persona,
      model: policy?.model,
      tools: policy?.tools,
      ...health,
      lastError: errors.get(name),
    }));
    return maskWithin(summaries, parts.mask);
  });

  route('GET /messengers', async () =>
    bots.states().flatMap(({ spec: { name } }) => (name === platformOf(name) ? name : [])),
  );

  route('GET /life', async ({ person }) => {
    const chat = await tasks.db
      .selectFrom('chats')
      .select('conversationId')
      .where('personId', '=', person.id)
      .where('isPermanent', '=', true)
      .orderBy('createdAt', 'desc')
      .executeTakeFirst();
    return { conversationId: chat?.conversationId ?? null };
  });

  route('POST /conversations/:id/commands', async ({ person, params, body }) => {
    const { chatId, conversationId } = await findWritableConversation(tasks.db, person, params.id);
    const typed = found(commandIn(body.text), 'command');
    return tasks.transact(async (change) => {
      const chat = await lockChat(change, chatId);
      const reply = await runCommand(typed, commandContext(parts, change, { ...chat, conversationId }, person));
      const current = (await lockChat(change, chatId)).conversationId;
      return {
        reply: typeof reply === 'string' ? { text: reply } : (reply ?? null),
        conversationId: current === chat.conversationId ? conversationId : current,
      };
    });
  });
}

/** Each channel checks its messenger's secret itself. */
export function webhookRoute(app: FastifyInstance, { bots }: ApiParts): void {
  app.post(
    '/hooks/:name',
    { config: { access: 'anyone' }, schema: { hide: true } },
    async ({ params, headers, body }, reply) => {
      const channel = bots.channel(z.object({ name: z.string() }).parse(params).name);
      return reply.code((await channel?.webhook?.({ headers, body })) ?? 404).send();
    },
  );
}
