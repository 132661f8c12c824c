import type { Chat, State } from './state.ts';

/** A person in a chat with the bot. */
export function userOf(state: State, id: string, chat: Chat) {
  const user = { id, username: `user${id.slice(-3)}`, global_name: `User ${Number(id.slice(-3))}` };
  /** What the bot showed to them alone. */
  const told: string[] = [];

  function says(content: string, fields = {}) {
    const message = state.post(chat, user, { content, ...fields });
    return { message, repeat: () => state.announce('MESSAGE_CREATE', chat, message) };
  }

  function interacts(fields: { type: number; data: object; message?: object }) {
    const token = `token-${state.nextId()}`;
    state.interactions.set(token, { isPress: fields.type === 3, told });
    const from = chat.fields.guild_id ? { member: { user } } : { user };
    const interaction = { id: state.nextId(), application_id: state.bot.id, token, channel: chat.fields, ...from };
    state.announce('INTERACTION_CREATE', chat, { ...interaction, ...fields });
  }

  return {
    chat,
    address: chat.fields.id,
    messages: chat.messages,
    told,
    says,
    mentions: (text: string) => says(`<@${state.bot.id}> ${text}`),

    edits(message: object, content: string) {
      state.announce('MESSAGE_UPDATE', chat, { ...message, content, edited_timestamp: new Date().toISOString() });
    },

    sends({ name, bytes }: { name: string; bytes: Buffer }, fields = {}) {
      const path = `/attachments/${state.nextId()}`;
      state.files.set(path, bytes);
      return says('', { attachments: [{ filename: name, size: bytes.length, url: state.url + path }], ...fields });
    },

    presses(label: string) {
      const message = chat.messages.findLast(({ buttons }) => buttons.includes(label));
      const { custom_id } = message.keys.find((key) => key.label === label);
      interacts({ type: 3, data: { component_type: 2, custom_id }, message: { id: message.id } });
    },

    /** From the menu of commands. */
    picks(name: string, value?: string) {
      if (!state.menu.includes(name)) throw new Error(`The menu has no /${name}.`);
      interacts({ type: 2, data: { type: 1, name, options: value && [{ type: 3, name: 'text', value }] } });
    },
  };
}
