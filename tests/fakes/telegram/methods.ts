import { badRequest, Refusal } from './refusal.ts';
import { BOT, envelope, type State } from './state.ts';
import { readText } from './text.ts';

const MIB = 1024 * 1024;
const QUERY_LIFE_MS = 15_000;
const NOT_MODIFIED =
  'message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message';

function readKeyboard(markup) {
  const keyboard = markup?.inline_keyboard?.flat() ?? [];
  for (const { text, callback_data: data, url } of keyboard) {
    if (!text || (!data && !url)) {
      throw badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard");
    }
    if (Buffer.byteLength(data ?? '') > 64) throw badRequest('BUTTON_DATA_INVALID');
  }
  return { keyboard, buttons: keyboard.map((button) => button.text) };
}

/** The Bot API's methods, by name. */
export function methodsOver(state: State) {
  function chatOf(args) {
    const chat = state.chats.get(Number(args.chat_id));
    if (!chat) throw badRequest('chat not found');
    if (chat.blocked) throw new Refusal(403, 'Forbidden: bot was blocked by the user');
    return chat;
  }

  const onWire = (args, { id, text }) => ({ ...envelope(Number(args.chat_id), id), from: BOT, text });

  function post(args, content) {
    const message = { id: state.nextId(), ...content, ...readKeyboard(args.reply_markup), edits: [], at: Date.now() };
    chatOf(args).messages.push(message);
    return onWire(args, message);
  }

  function target(args, verb: string) {
    const message = chatOf(args).messages.find(({ id }) => id === Number(args.message_id));
    if (!message) throw badRequest(`message to ${verb} not found`);
    return message;
  }

  function edit(args, content) {
    const message = target(args, 'edit');
    if (message.file && content.text) throw badRequest('there is no text in the message to edit');

    const next = { ...message, ...content, ...readKeyboard(args.reply_markup) };
    const look = ({ text, html, keyboard }) => JSON.stringify([html?.includes('<') ? html : text, keyboard]);
    if (look(next) === look(message)) throw badRequest(NOT_MODIFIED);
    if (next.text !== message.text) message.edits.push(message.text);
    return onWire(args, Object.assign(message, next));
  }

  return {
    getMe: () => BOT,
    getUpdates: (args, gone: AbortSignal) => state.updates.poll(args, gone),
    setWebhook: (args) => state.updates.setWebhook(args.url, args.drop_pending_updates),
    deleteWebhook: (args) => state.updates.setWebhook('', args.drop_pending_updates),
    sendMessage: (args) => post(args, readText('message', args.text, args.parse_mode)),
    editMessageText: (args) => edit(args, readText('edit', args.text, args.parse_mode)),
    editMessageReplyMarkup: (args) => edit(args, {}),
    sendChatAction: (args) => Boolean(chatOf(args)),

    setMyCommands({ commands }) {
      for (const { command, description } of commands) {
        if (!/^[a-z0-9_]{1,32}$/.test(command)) throw badRequest('BOT_COMMAND_INVALID');
        if (!description || description.length > 256) throw badRequest('BOT_COMMAND_DESCRIPTION_INVALID');
      }
      state.menu.splice(0, Infinity, ...commands);
      return true;
    },

    deleteMessage(args) {
      const { messages } = chatOf(args);
      messages.splice(messages.indexOf(target(args, 'delete')), 1);
      return true;
    },

    sendMessageDraft(args) {
      if (!args.draft_id) throw badRequest('RANDOM_ID_INVALID');
      chatOf(args).drafts.push(readText('draft', args.text, args.parse_mode).text);
      return true;
    },

    sendDocument(args) {
      const file = args.document;
      if (!file?.bytes) throw badRequest('there is no document in the request');
      if (file.bytes.length === 0) throw badRequest('file must be non-empty');
      if (file.bytes.length > 50 * MIB) throw new Refusal(413, 'Request Entity Too Large');
      return post(args, { ...readText('caption', args.caption, args.parse_mode), file });
    },

    sendVoice(args) {
      const file = args.voice;
      if (!file?.bytes) throw badRequest('there is no voice in the request');
      if (file.bytes.length === 0) throw badRequest('file must be non-empty');
      if (chatOf(args).forbidsVoice) throw badRequest('VOICE_MESSAGES_FORBIDDEN');
      return post(args, { ...readText('caption', args.caption, args.parse_mode), file, isVoice: true });
    },

    getFile({ file_id }) {
      const file = state.files.get(file_id);
      if (!file) throw badRequest('invalid file_id');
      if (file.sizeBytes > 20 * MIB) throw badRequest('file is too big');
      return { file_id, file_unique_id: file_id, file_size: file.sizeBytes, file_path: `documents/${file_id}` };
    },

    answerCallbackQuery({ callback_query_id: id, text }) {
      const query = state.queries.get(id);
      if (!query || Date.now() - query.at > QUERY_LIFE_MS) {
        throw badRequest('query is too old and response timeout expired or query ID is invalid');
      }
      if (text && [...text].length > 200) throw badRequest('MESSAGE_TOO_LONG');
      state.queries.delete(id);
      if (text) query.chat.toasts.push(text);
      return true;
    },
  };
}
