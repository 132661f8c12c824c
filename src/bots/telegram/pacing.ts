import { setTimeout as sleep } from 'node:timers/promises';
import type { Timing } from './timing.ts';

const CHAT_BURST = 3;
const OVERALL_BURST = 30;
const FORGET_AFTER_MS = 10 * 60_000;

/** Lets `burst` requests through at once, and then one in each interval. */
class Pace {
  readonly #intervalMs: number;
  readonly #burst: number;
  #bookedUntil = 0;

  constructor(intervalMs: number, burst: number) {
    this.#intervalMs = intervalMs;
    this.#burst = burst;
  }

  get isSpent() {
    return this.#waitMs() > 0;
  }

  async take() {
    const waitMs = this.#waitMs();
    this.#bookedUntil = Math.max(this.#bookedUntil, performance.now()) + this.#intervalMs;
    if (waitMs > 0) await sleep(waitMs);
  }

  #waitMs() {
    return this.#bookedUntil - (this.#burst - 1) * this.#intervalMs - performance.now();
  }
}

/** A wait that can be set and asked about, but holds nobody. */
class Cooldown {
  #until = 0;

  get leftMs() {
    return Math.max(0, Math.ceil(this.#until - performance.now()));
  }

  start(ms: number) {
    this.#until = performance.now() + ms;
  }
}

/** The way to one chat. Requests go one at a time, in the order asked, so none lands after a later one. */
export class Lane {
  /** A wait that Telegram has demanded. */
  readonly flood = new Cooldown();
  /** The same for previews, whose limits are their own: it holds up no message. */
  readonly previewFlood = new Cooldown();
  readonly typing = new Cooldown();
  readonly drafting = new Cooldown();
  refusesDrafts = false;
  /** The message last written and its content, to spare a request for an edit that changes nothing. */
  lastWritten: string | undefined;
  /** A file that was sent, and how much of its long caption has followed it. */
  captioning: { key: string; ref: string; partsSent: number } | undefined;

  readonly #chat: Pace;
  readonly #overall: Pace;
  readonly #inUse = new Cooldown();
  #queued = 0;
  #last: Promise<unknown> = Promise.resolve();

  constructor(chat: Pace, overall: Pace) {
    this.#chat = chat;
    this.#overall = overall;
  }

  get isBusy() {
    return this.#queued > 0 || this.flood.leftMs > 0 || this.#overall.isSpent;
  }

  get hasWaiting() {
    return this.#queued > 1;
  }

  get isForgettable() {
    return !this.isBusy && this.#inUse.leftMs === 0;
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#queued++;
    this.#inUse.start(FORGET_AFTER_MS);
    const result = this.#last.then(work).finally(() => this.#queued--);
    this.#last = Promise.allSettled([result]);
    return result;
  }

  /** Waits until one more message or edit is within the flood limits. Previews are not counted, so they delay none. */
  async pace() {
    await this.#chat.take();
    await this.#overall.take();
  }
}

/** Gives each chat's lane, and forgets those long unused. */
export function lanes(timing: Timing) {
  const overall = new Pace(timing.overallIntervalMs, OVERALL_BURST);
  const known = new Map<string, Lane>();

  return (address: string) => {
    let lane = known.get(address);
    if (!lane) {
      for (const [other, { isForgettable }] of known) {
        if (isForgettable) known.delete(other);
      }
      lane = new Lane(new Pace(timing.chatIntervalMs, CHAT_BURST), overall);
      known.set(address, lane);
    }
    return lane;
  };
}
