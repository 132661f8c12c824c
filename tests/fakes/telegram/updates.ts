import { Refusal } from './refusal.ts';

type Update = { update_id: number };

const RIVAL = 'terminated by other getUpdates request; make sure that only one bot instance is running';
const WEBHOOK = "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first";
const conflict = (why: string) => new Refusal(409, `Conflict: ${why}`);

/** The bot's queue of updates. An update stays in it until a poll's offset passes it. */
export class Updates {
  #all = new Map<number, Update>();
  #pending: Update[] = [];
  /** Served again whatever the offset, and pending as any other from then on. */
  #repeats: Update[] = [];
  #webhook = '';
  #waiting?: PromiseWithResolvers<void>;

  get pendingIds() {
    return [...this.#repeats, ...this.#pending].map((update) => update.update_id);
  }

  push(content: object) {
    const update = { update_id: 500 + this.#all.size, ...content };
    this.#all.set(update.update_id, update);
    this.#pending.push(update);
    this.#waiting?.resolve();
    return update.update_id;
  }

  repeat(id: number) {
    const update = this.#all.get(id);
    if (!update) throw new Error(`There was no update ${id}.`);
    this.#repeats.push(update);
    this.#waiting?.resolve();
  }

  setWebhook(url: string, dropPending = false) {
    this.#webhook = url;
    if (dropPending) this.#pending = [];
    if (url) this.#waiting?.reject(conflict('terminated by setWebhook request'));
    return true;
  }

  async poll({ offset = 0, limit = 100, timeout = 0 }, gone: AbortSignal) {
    if (this.#webhook) throw conflict(WEBHOOK);
    this.#waiting?.reject(conflict(RIVAL));
    this.#pending = offset < 0 ? this.#pending.slice(offset) : this.#pending.filter((u) => u.update_id >= offset);

    if (this.pendingIds.length === 0 && timeout > 0) await this.#wait(Math.min(timeout, 50) * 1000, gone);
    if (gone.aborted) return [];

    const repeats = this.#repeats.splice(0).filter((update) => !this.#pending.includes(update));
    this.#pending = [...repeats, ...this.#pending].sort((a, b) => a.update_id - b.update_id);
    return this.#pending.slice(0, Math.min(Math.max(limit, 1), 100));
  }

  async #wait(ms: number, gone: AbortSignal) {
    const waiting = Promise.withResolvers<void>();
    this.#waiting = waiting;
    const timer = setTimeout(waiting.resolve, ms).unref();
    gone.addEventListener('abort', () => waiting.resolve());
    await waiting.promise.finally(() => clearTimeout(timer));
  }
}
