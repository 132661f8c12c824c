import { EventDispatcher } from '@larksuiteoapi/node-sdk';
import { z } from 'zod';
import type { Act, Inbox } from '../../contracts/channel.ts';
import type { Logger } from '../../contracts/logger.ts';
import type { Arrivals } from '../kit/arrivals.ts';
import { lookUps } from '../kit/look-ups.ts';
import { NO_LOG } from '../kit/no-log.ts';
import type { Api } from './api.ts';
import { Stored } from './content.ts';
import { messageIn, Pressed, pressIn, Received, type Tenant } from './incoming.ts';

/** Feishu sends an event again unless it is acknowledged within 3 s. */
const LOOK_UP_MS = 2000;

const Named = z.object({ name: z.string().optional() });
const UserFound = z.object({ data: z.object({ user: Named }) });
const ChatFound = z.object({ data: Named });
const MessagesFound = z.object({ data: z.object({ items: z.array(Stored) }) });

export function directory(api: Api, log: Logger): Omit<Tenant, 'appId' | 'botId'> {
  const { attempt, remembered } = lookUps(log);
  const get = <T>(answer: z.ZodType<T>, url: string, params?: object) =>
    api.call(answer, { url, params, timeout: LOOK_UP_MS });
  const names = remembered(async (id) => (await get(UserFound, `contact/v3/users/${id}`)).data.user.name);
  // Otherwise a card comes as a notice that the client is too old to show it.
  const cardsAsSent = { card_msg_content_type: 'user_card_content' };
  return {
    nameOf: async (id) => (await names(id)) ?? id,
    titleOf: remembered(async (id) => (await get(ChatFound, `im/v1/chats/${id}`)).data.name),
    findMessages: (id) =>
      attempt(async () => (await get(MessagesFound, `im/v1/messages/${id}`, cardsAsSent)).data.items),
  };
}

/** The SDK acknowledges an event when its handler resolves, and asks for it again if that rejects. */
export function intake(tenant: Tenant, inbox: Inbox, arrivals: Arrivals, signal: AbortSignal): EventDispatcher {
  async function store(chat: string, translate: () => Promise<Act | undefined>): Promise<string | undefined> {
    let words: string | undefined;
    async function receive() {
      const act = await translate();
      words = act && (await inbox.receive(act));
    }
    if (!(await arrivals.take(chat, receive, signal))) throw new Error('The event is not stored.');
    return words;
  }

  return new EventDispatcher({ logger: NO_LOG }).register({
    async 'im.message.receive_v1'(data: unknown) {
      const event = Received.safeParse(data).data;
      if (event) await store(event.message.chat_id, () => messageIn(event, tenant));
    },
    async 'card.action.trigger'(data: unknown) {
      const event = Pressed.safeParse(data).data;
      const content = event && (await store(event.context.open_chat_id, () => pressIn(event, tenant)));
      return content ? { toast: { type: 'info', content } } : {};
    },
  });
}
