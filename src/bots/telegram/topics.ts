import type { Topics } from '../../contracts/channel.ts';
import { Problem } from '../../contracts/problem.ts';
import { addressOf, placeAt } from './address.ts';
import { assertTelegramError, type TelegramError } from './bot-api.ts';
import type { Wire } from './wire.ts';

function problemFrom(error: TelegramError): Problem {
  const fixes: [applies: boolean, fix: string][] = [
    [error.code === undefined, 'It may have been done all the same: have the user look before you try again.'],
    [
      error.says(/not a forum|FORUM_MISSING/),
      "Switch topics on in the group's settings, or for a direct chat at @BotFather.",
    ],
    [error.says(/rights|ADMIN_REQUIRED/), 'Make the bot an admin who may manage topics and delete messages.'],
  ];
  return new Problem([error.message, ...fixes.flatMap(([applies, fix]) => (applies ? fix : []))].join(' '));
}

/** Finding the topic as it is wanted already counts as success. */
async function change(request: Promise<unknown>, isSoAlready = /TOPIC_NOT_MODIFIED/): Promise<void> {
  try {
    await request;
  } catch (error) {
    assertTelegramError(error);
    if (!error.says(isSoAlready)) throw problemFrom(error);
  }
}

function topicAt(address: string) {
  const { chatId, threadId } = placeAt(address);
  if (!threadId) throw new Problem('That chat is not a topic.');
  return { chat_id: chatId, message_thread_id: threadId };
}

export function topicsOver({ api, timing: { requestMs } }: Wire): Topics {
  return {
    async create(parentAddress, name) {
      const { chatId } = placeAt(parentAddress);
      try {
        const topic = await api.call('createForumTopic', { chat_id: chatId, name }, requestMs);
        return addressOf(chatId, topic.message_thread_id);
      } catch (error) {
        assertTelegramError(error);
        throw problemFrom(error);
      }
    },
    rename: (address, name) => change(api.call('editForumTopic', { ...topicAt(address), name }, requestMs)),
    setClosed: (address, closed) =>
      change(api.call(closed ? 'closeForumTopic' : 'reopenForumTopic', topicAt(address), requestMs)),
    delete: (address) => change(api.call('deleteForumTopic', topicAt(address), requestMs), /TOPIC_ID_INVALID/),
  };
}
