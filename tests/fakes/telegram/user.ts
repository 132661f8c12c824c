import { setTimeout as sleep } from 'node:timers/promises';
import { BOT, type BotMessage, Chat, envelope, type State } from './state.ts';

const PATIENCE_MS = 45_000;
// As Telegram marks them: a path such as /etc/hosts is no command.
const COMMAND = /^\/\w{1,64}(@\w{3,32})?(?![\p{L}\p{N}_/<>])/u;

export interface Upload {
  name?: string;
  bytes: Uint8Array | string;
  caption?: string;
  /** The message's field: document (the default), photo, audio, voice, video, video_note, sticker and so on. */
  kind?: string;
  /** The size that Telegram reports, where a test would rather not allocate it. */
  sizeBytes?: number;
  mediaType?: string;
}

/** A person in a private chat with the bot. Each action returns its update's id. */
export function userOf(state: State, id: number) {
  const chat = state.chats.get(id) ?? new Chat();
  state.chats.set(id, chat);
  const from = { id, is_bot: false, first_name: `User ${id}` };

  const posts = (content: object) =>
    state.updates.push({ message: { ...envelope(id, state.nextId()), from, ...content } });

  function store(bytes: Upload['bytes'], sizeBytes = Buffer.byteLength(bytes)) {
    const fileId = `file-${state.nextId()}`;
    state.files.set(fileId, { bytes: Buffer.from(bytes), sizeBytes });
    return { file_id: fileId, file_unique_id: `unique-${fileId}`, file_size: sizeBytes };
  }

  function shown() {
    const lines = chat.messages.map(({ text, file, buttons }) => JSON.stringify({ text, file: file?.name, buttons }));
    return `Chat ${id} shows:\n${lines.join('\n') || '(nothing)'}`;
  }

  return {
    id,
    messages: chat.messages,
    /** The visible text of each draft so far. */
    drafts: chat.drafts,
    toasts: chat.toasts,
    texts: () => chat.messages.map((message) => message.text),
    /** A message with any fields, which override the usual ones. */
    posts,

    says(text: string) {
      const length = COMMAND.exec(text)?.[0].length;
      return posts({ text, entities: length ? [{ type: 'bot_command', offset: 0, length }] : undefined });
    },

    sends({ name, bytes, caption, kind = 'document', sizeBytes, mediaType }: Upload) {
      const file = store(bytes, sizeBytes);
      if (kind === 'photo') {
        const thumbnail = { ...store('thumbnail'), width: 90, height: 60 };
        return posts({ caption, photo: [thumbnail, { ...file, width: 1280, height: 853 }] });
      }
      const named = ['document', 'audio', 'video', 'animation'].includes(kind);
      return posts({ caption, [kind]: { ...file, file_name: named ? name : undefined, mime_type: mediaType } });
    },

    /** Presses on the newest message with that button, or on the message given. A string is made-up data. */
    presses(label: string, on?: BotMessage | string) {
      const madeUp = typeof on === 'string' ? on : undefined;
      const message = typeof on === 'object' ? on : chat.messages.findLast(({ buttons }) => buttons.includes(label));
      const data = madeUp ?? message?.keyboard.find(({ text }) => text === label)?.callback_data;
      if (data === undefined) throw new Error(`There is no "${label}" button. ${shown()}`);

      const queryId = String(state.nextId());
      state.queries.set(queryId, { chat, at: Date.now() });
      const pressed = { ...envelope(id, (message ?? chat.messages.at(-1))?.id ?? 0), from: BOT, text: message?.text };
      return state.updates.push({
        callback_query: { id: queryId, from, chat_instance: String(id), data, message: pressed },
      });
    },

    forbidsVoice() {
      chat.forbidsVoice = true;
    },

    blocksBot() {
      chat.blocked = true;
    },

    /** The first message that holds the text or matches the pattern, once there is one. */
    async sees(wanted: string | RegExp) {
      const matches = ({ text }) => (typeof wanted === 'string' ? text.includes(wanted) : text.search(wanted) >= 0);
      for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(10)) {
        const message = chat.messages.find(matches);
        if (message) return message;
      }
      throw new Error(`No message with ${wanted} came within ${PATIENCE_MS / 1000} s. ${shown()}`);
    },
  };
}
