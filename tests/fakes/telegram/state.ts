import { Updates } from './updates.ts';

export const BOT = { id: 7000001, is_bot: true, first_name: 'Holdfast', username: 'holdfast_test_bot' };

/** One of the bot's messages, as it reads now. */
export interface BotMessage {
  id: number;
  text: string;
  /** The markup as sent; absent for plain text. */
  html?: string;
  /** Their labels. */
  buttons: string[];
  keyboard: { text: string; callback_data?: string }[];
  file?: { name: string; bytes: Buffer };
  /** Earlier texts, oldest first. */
  edits: string[];
  /** When it was sent, in milliseconds since the epoch. */
  at: number;
}

export class Chat {
  readonly messages: BotMessage[] = [];
  readonly drafts: string[] = [];
  readonly toasts: string[] = [];
  blocked = false;
}

/** All that Telegram knows about one bot. */
export class State {
  readonly updates = new Updates();
  readonly chats = new Map<number, Chat>();
  readonly files = new Map<string, { bytes: Buffer; sizeBytes: number }>();
  /** Presses that have not been answered. */
  readonly queries = new Map<string, { chat: Chat; at: number }>();
  readonly menu: { command: string; description: string }[] = [];
  #lastId = 0;

  nextId() {
    return ++this.#lastId;
  }
}

export const envelope = (chatId: number, messageId: number) => ({
  message_id: messageId,
  date: Math.floor(Date.now() / 1000),
  chat: { id: chatId, type: 'private' },
});
