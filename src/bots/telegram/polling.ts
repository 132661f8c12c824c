import type { Update } from 'grammy/types';
import type { Check } from '../../contracts/health.ts';
import { backoffMs, pause } from '../kit/waiting.ts';
import { assertTelegramError, type TelegramError } from './bot-api.ts';
import { UPDATE_KINDS } from './incoming.ts';
import type { Wire } from './wire.ts';

/** Resolves with whether the update is safely stored. */
export type Take = (update: Update) => Promise<boolean>;

/**
 * Long polling that loses nothing. An offset deletes every update below it, so it stays at the oldest one that is not
 * stored yet. Polls then serve the later ones again, along with any new ones, and each is taken only once.
 */
export class Poller {
  readonly #wire: Wire;
  readonly #take: Take;
  readonly #signal: AbortSignal;
  readonly #unacknowledged = new Map<number, { stored: boolean; settled: Promise<void> }>();
  #failure: TelegramError | undefined;

  constructor(wire: Wire, take: Take, signal: AbortSignal) {
    this.#wire = wire;
    this.#take = take;
    this.#signal = signal;
  }

  health(): Check {
    return this.#failure ? { ok: false, cause: explain(this.#failure, this.#wire) } : { ok: true };
  }

  async run() {
    let offset: number | undefined;
    while (!this.#signal.aborted) {
      const updates = await this.#nextUpdates(offset);
      for (const update of updates) this.#start(update);
      await this.#settledOrSlow();
      offset = this.#acknowledge(updates.map((update) => update.update_id));
    }
    await this.#settled();
  }

  #start(update: Update) {
    if (this.#unacknowledged.has(update.update_id)) return;
    const entry = {
      stored: false,
      settled: this.#take(update).then((stored) => {
        entry.stored = stored;
      }),
    };
    this.#unacknowledged.set(update.update_id, entry);
  }

  #settled() {
    return Promise.all(this.#unacknowledged.values().map((entry) => entry.settled));
  }

  async #settledOrSlow() {
    const over = new AbortController();
    await Promise.race([this.#settled(), pause(this.#wire.timing.repollMs, over.signal)]);
    over.abort();
  }

  /** The next offset. It is not carried past an empty poll, since ids start anew after a week of silence. */
  #acknowledge(served: number[]) {
    if (served.length === 0) return undefined;
    const waiting = this.#unacknowledged.entries().flatMap(([id, { stored }]) => (stored ? [] : [id]));
    const offset = Math.min(Math.max(...served) + 1, ...waiting);
    for (const id of this.#unacknowledged.keys()) {
      if (id < offset) this.#unacknowledged.delete(id);
    }
    return offset;
  }

  async #nextUpdates(offset: number | undefined) {
    const { api, log, timing } = this.#wire;
    for (let failures = 0; !this.#signal.aborted; failures++) {
      try {
        if (this.#failure && isWebhook(this.#failure)) await this.#removeWebhook();
        const timeout = this.#holdSeconds();
        const args = { offset, timeout, allowed_updates: UPDATE_KINDS };
        const updates = await api.call('getUpdates', args, timeout * 1000 + timing.requestMs, this.#signal);
        if (this.#failure) log.info('Polling Telegram works again.');
        this.#failure = undefined;
        return updates;
      } catch (error) {
        assertTelegramError(error);
        if (this.#signal.aborted) break;
        if (error.message !== this.#failure?.message) log.warn(explain(error, this.#wire));
        this.#failure = error;
        await pause(error.retryAfterMs ?? backoffMs(timing, failures), this.#signal);
      }
    }
    return [];
  }

  /** After a failure the poll is short, so that health soon knows. Only one that waits can show a rival to be gone. */
  #holdSeconds() {
    const { pollSeconds, rivalSeconds } = this.#wire.timing;
    if (!this.#failure) return pollSeconds;
    return isRival(this.#failure) ? rivalSeconds : 0;
  }

  async #removeWebhook() {
    const { api, timing } = this.#wire;
    await api.call('deleteWebhook', { drop_pending_updates: false }, timing.requestMs, this.#signal);
  }
}

const isWebhook = (error: TelegramError) => error.code === 409 && error.says(/webhook/i);
const isRival = (error: TelegramError) => error.code === 409 && !isWebhook(error);

function explain(error: TelegramError, { api }: Wire) {
  if (isWebhook(error)) return 'A webhook set for this bot blocks polling (409), and is being removed.';
  if (isRival(error)) {
    return `Another program is polling this bot (409 Conflict). Stop it, or give each its own ${api.tokenSetting}.`;
  }
  return error.code ? error.message : `${error.message} Check the network and TELEGRAM_API_ROOT.`;
}
