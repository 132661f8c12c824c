import { badRequest } from './refusal.ts';
import type { Chat, State } from './state.ts';

export function topicMethods(state: State, chatOf: (args) => Chat) {
  function forumOf(args) {
    const chat = chatOf(args);
    if (!chat.hasTopics) throw badRequest('the chat is not a forum');
    if (!chat.botIsAdmin) throw badRequest('not enough rights to manage topics');
    return chat;
  }

  function topicOf(args) {
    const topic = forumOf(args).topics.get(args.message_thread_id);
    if (!topic) throw badRequest('TOPIC_ID_INVALID');
    return topic;
  }

  function nameIn({ name }) {
    if (!name?.trim() || [...name].length > 128) throw badRequest('TOPIC_TITLE_EMPTY');
    return name;
  }

  /** The bot hears of its own changes too. */
  function change(args, field: 'name' | 'closed', value, notice: object) {
    const topic = topicOf(args);
    if (field === 'closed' && chatOf(args).type === 'private') throw badRequest('the chat is not a supergroup');
    if (topic[field] === value) throw badRequest('TOPIC_NOT_MODIFIED');
    Object.assign(topic, { [field]: value });
    state.updates.push({ message: { ...chatOf(args).envelope(state.nextId(), topic), from: state.bot, ...notice } });
    return true;
  }

  return {
    createForumTopic(args) {
      const { id, name, creation } = forumOf(args).addTopic(state.nextId(), nameIn(args), state.bot);
      state.updates.push({ message: creation });
      return { message_thread_id: id, name, icon_color: 7322096 };
    },
    editForumTopic: (args) => change(args, 'name', nameIn(args), { forum_topic_edited: { name: args.name } }),
    closeForumTopic: (args) => change(args, 'closed', true, { forum_topic_closed: {} }),
    reopenForumTopic: (args) => change(args, 'closed', false, { forum_topic_reopened: {} }),
    deleteForumTopic: (args) => forumOf(args).topics.delete(topicOf(args).id),
  };
}
