import { hash, timingSafeEqual } from 'node:crypto';
import type { Update } from 'grammy/types';
import { z } from 'zod';
import type { Channel } from '../../contracts/channel.ts';
import type { Check } from '../../contracts/health.ts';
import { backoffMs, pause } from '../kit/waiting.ts';
import { assertTelegramError } from './bot-api.ts';
import { UPDATE_KINDS } from './incoming.ts';
import type { Take } from './polling.ts';
import type { Wire } from './wire.ts';

export interface WebhookOptions {
  url: string;
  secret: string;
}

type Request = Parameters<NonNullable<Channel['webhook']>>[0];

/** Only Telegram has the secret, so the rest is trusted as a poll's answer is. */
const Posted = z.custom<Update>((body) => Number.isInteger(Object(body).update_id));

/** Telegram waits longer and longer between its tries, up to a minute or two. */
const RECENT_MS = 180_000;

const digest = (text: string) => hash('sha256', text, 'buffer');

/** Has Telegram post its updates. It posts one again until it gets a 200, which it does only once that is stored. */
export class Webhook {
  readonly #wire: Wire;
  readonly #take: Take;
  readonly #signal: AbortSignal;
  readonly #options: WebhookOptions;
  readonly #storing = new Map<number, Promise<boolean>>();
  #failure: string | undefined;

  constructor(wire: Wire, take: Take, signal: AbortSignal, options: WebhookOptions) {
    this.#wire = wire;
    this.#take = take;
    this.#signal = signal;
    this.#options = options;
  }

  health(): Check {
    return this.#failure ? { ok: false, cause: this.#failure } : { ok: true };
  }

  /** The webhook stays set afterwards, so that Telegram keeps what comes meanwhile. */
  async run() {
    const { timing } = this.#wire;
    let isSet = false;
    for (let failures = 0; !this.#signal.aborted; ) {
      try {
        isSet = isSet && (await this.#isStillSet());
        if (!isSet) await this.#set();
        isSet = true;
        failures = 0;
        await pause(timing.webhookCheckMs, this.#signal);
      } catch (error) {
        assertTelegramError(error);
        if (this.#signal.aborted) break;
        this.#report(error.isFinal ? `${error.message} Check TELEGRAM_WEBHOOK_URL.` : error.message);
        await pause(
          error.retryAfterMs ?? (error.isFinal ? timing.webhookCheckMs : backoffMs(timing, failures++)),
          this.#signal,
        );
      }
    }
    await Promise.all(this.#storing.values());
  }

  async receive({ headers, body }: Request): Promise<number> {
    const given = headers['x-telegram-bot-api-secret-token'];
    if (typeof given !== 'string' || !timingSafeEqual(digest(given), digest(this.#options.secret))) return 401;
    const update = Posted.safeParse(body).data;
    if (!update) return 400;

    const id = update.update_id;
    const storing = this.#storing.get(id) ?? this.#take(update).finally(() => this.#storing.delete(id));
    this.#storing.set(id, storing);

    const answered = new AbortController();
    const isStored = await Promise.race([storing, pause(this.#wire.timing.requestMs, answered.signal)]);
    answered.abort();
    return isStored ? 200 : 503;
  }

  async #set() {
    const { api, timing } = this.#wire;
    const { url, secret } = this.#options;
    await api.call(
      'setWebhook',
      { url, secret_token: secret, allowed_updates: UPDATE_KINDS },
      timing.requestMs,
      this.#signal,
    );
    this.#report(undefined);
  }

  /** Silence looks the same whether nobody writes or nothing gets through. Only Telegram can tell. */
  async #isStillSet() {
    const { api, timing } = this.#wire;
    const info = await api.call('getWebhookInfo', {}, timing.requestMs, this.#signal);
    const isFailing = info.pending_update_count > 0 && Date.now() - (info.last_error_date ?? 0) * 1000 < RECENT_MS;
    this.#report(
      isFailing ? `Telegram cannot deliver to TELEGRAM_WEBHOOK_URL: ${info.last_error_message}.` : undefined,
    );
    return info.url === this.#options.url;
  }

  #report(failure: string | undefined) {
    if (failure && failure !== this.#failure) this.#wire.log.warn(failure);
    this.#failure = failure;
  }
}
