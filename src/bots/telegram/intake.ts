import type { Update } from 'grammy/types';
import type { Inbox } from '../../contracts/channel.ts';
import type { Check } from '../../contracts/health.ts';
import { assertTelegramError } from './bot-api.ts';
import { chatOf, toIncoming } from './incoming.ts';
import { backoffMs, pause } from './timing.ts';
import type { Wire } from './wire.ts';

const MAX_TOAST_LENGTH = 200;

/** Hands updates to the inbox, however they arrived: one chat's in order, different chats' side by side. */
export class Intake {
  readonly #wire: Wire;
  readonly #inbox: Inbox;
  readonly #signal: AbortSignal;
  readonly #lastOfChat = new Map<number | undefined, Promise<boolean>>();
  /** Why each update that is being retried failed, by its id. */
  readonly #failures = new Map<number, string>();
  #username: string | undefined;

  constructor(wire: Wire, inbox: Inbox, signal: AbortSignal) {
    this.#wire = wire;
    this.#inbox = inbox;
    this.#signal = signal;
  }

  health(): Check {
    return this.#failures.size === 0
      ? { ok: true }
      : { ok: false, cause: 'A message is waiting to be stored. The log says why.' };
  }

  /** Resolves with true once the update may be acknowledged, or with false if listening stopped first. */
  async take(update: Update) {
    const chat = chatOf(update)?.id;
    // A group that became a supergroup is still one chat. A message stored after the move would make it two.
    const formerly = update.message?.migrate_from_chat_id ?? chat;
    const taken = Promise.all([this.#lastOfChat.get(chat), this.#lastOfChat.get(formerly)]).then(() =>
      this.#insist(update),
    );
    this.#lastOfChat.set(chat, taken);
    await taken;
    if (this.#lastOfChat.get(chat) === taken) this.#lastOfChat.delete(chat);
    return taken;
  }

  /** Telegram keeps the menu, so a failure costs little, but a new bot has none until this succeeds. */
  async setMenu() {
    const { api, log, timing } = this.#wire;
    const commands = this.#inbox.commands.map(({ name, description }) => ({ command: name, description }));
    for (let failures = 0; !this.#signal.aborted; failures++) {
      try {
        await api.call('setMyCommands', { commands }, timing.requestMs, this.#signal);
        return;
      } catch (error) {
        assertTelegramError(error);
        if (error.isFinal) return log.warn(`The command menu was not set. ${error.message}`);
        await pause(error.retryAfterMs ?? backoffMs(timing, failures), this.#signal);
      }
    }
  }

  async #insist(update: Update) {
    const { log, timing } = this.#wire;
    const updateId = update.update_id;
    for (let failures = 0; !this.#signal.aborted; failures++) {
      try {
        await this.#offer(update);
        this.#failures.delete(updateId);
        return true;
      } catch (error) {
        const cause = error instanceof Error ? error.message : String(error);
        if (cause !== this.#failures.get(updateId)) log.warn({ err: error, updateId }, 'An update is not stored yet.');
        this.#failures.set(updateId, cause);
        await pause(backoffMs(timing, failures), this.#signal);
      }
    }
    return false;
  }

  async #offer(update: Update) {
    const { api, limits } = this.#wire;
    const incoming = await toIncoming(update, { id: api.botId, username: () => this.#ownUsername(), limits });
    const toast = incoming && (await this.#inbox.receive(incoming));
    // Not awaited: the chat's next update need not wait for a spinner to stop.
    if (update.callback_query) void this.#answer(update.callback_query.id, toast);
  }

  async #answer(queryId: string, toast?: string) {
    const { api, log, timing } = this.#wire;
    const text = toast && [...toast].slice(0, MAX_TOAST_LENGTH).join('');
    try {
      await api.call('answerCallbackQuery', { callback_query_id: queryId, text }, timing.requestMs);
    } catch (error) {
      log.debug({ err: error }, 'A press was taken, but not answered.');
    }
  }

  async #ownUsername() {
    const { api, timing } = this.#wire;
    this.#username ??= (await api.call('getMe', {}, timing.requestMs, this.#signal)).username;
    return this.#username;
  }
}
