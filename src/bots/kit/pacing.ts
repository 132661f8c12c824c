import { setTimeout as sleep } from 'node:timers/promises';
import type { SendResult } from '../../contracts/channel.ts';
import { causeOf } from './waiting.ts';

/** A send that would have to wait for longer is put off, so that it holds no worker. */
const LONGEST_WAIT_MS = 3000;
const FORGET_AFTER_MS = 600_000;

/** `burst` at once, and then one in each interval. For 20 a minute, burst + 60 s / interval must not pass 20. */
interface Rate {
  intervalMs: number;
  burst: number;
}

export class Pace {
  readonly #rate: Rate;
  #bookedUntil = 0;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  async take() {
    const waitMs = this.waitMs;
    this.#bookedUntil = Math.max(this.#bookedUntil, performance.now()) + this.#rate.intervalMs;
    if (waitMs > 0) await sleep(waitMs);
  }

  get waitMs() {
    return this.#bookedUntil - (this.#rate.burst - 1) * this.#rate.intervalMs - performance.now();
  }
}

/** A wait that can be set and asked about, but holds nobody. */
export class Cooldown {
  #until = 0;

  get leftMs() {
    return Math.max(0, Math.ceil(this.#until - performance.now()));
  }

  start(ms: number) {
    this.#until = performance.now() + ms;
  }
}

/** The way to one chat. Each of its threads takes one request at a time, so that none lands after a later one. */
export class Lane {
  /** A wait that the messenger has demanded. */
  readonly flood = new Cooldown();
  readonly inUse = new Cooldown();
  readonly #chat: Pace;
  readonly #overall?: Pace;
  readonly #lastIn = new Map<string, Promise<unknown>>();

  constructor(rate: Rate, overall?: Pace) {
    this.#chat = new Pace(rate);
    this.#overall = overall;
  }

  get waitMs() {
    return this.#chat.waitMs;
  }

  get isForgettable() {
    return this.#lastIn.size === 0 && this.inUse.leftMs + this.flood.leftMs === 0;
  }

  isBusy(thread: string) {
    return this.#lastIn.has(thread) || this.flood.leftMs > 0 || (this.#overall?.waitMs ?? 0) > 0;
  }

  /** Waits until one more request is within the rates. */
  async pace() {
    await this.#chat.take();
    await this.#overall?.take();
  }

  inTurn<T>(thread: string, work: () => Promise<T>): Promise<T> {
    const result: Promise<T> = Promise.allSettled([this.#lastIn.get(thread)])
      .then(work)
      .finally(() => this.#lastIn.get(thread) === result && this.#lastIn.delete(thread));
    this.#lastIn.set(thread, result);
    return result;
  }

  /** Makes a request in its turn, unless the chat must wait. A wait that the request earns goes to `flood`. */
  attempt(thread: string, request: () => Promise<SendResult>, flood = this.flood): Promise<SendResult> {
    return this.inTurn(thread, async () => {
      const afterMs = Math.max(flood.leftMs, this.flood.leftMs);
      if (afterMs > 0) return tooSoon(afterMs);
      const outcome = await request();
      if (outcome.kind === 'later' && outcome.afterMs) flood.start(outcome.afterMs);
      return outcome;
    });
  }
}

export function tooSoon(waitMs: number): SendResult {
  return {
    kind: 'later',
    cause: "The messenger's rate limit for this chat has not passed.",
    afterMs: Math.ceil(waitMs),
  };
}

/** Gives each chat its lane, and forgets those long unused. */
export function lanes<Chat, ItsLane extends Lane>(open: (chat: Chat) => ItsLane) {
  // The longest unused first.
  const known = new Map<Chat, ItsLane>();

  return (chat: Chat) => {
    for (const [other, lane] of known) {
      if (lane.inUse.leftMs > 0) break;
      if (lane.isForgettable) known.delete(other);
    }
    const lane = known.get(chat) ?? open(chat);
    lane.inUse.start(FORGET_AFTER_MS);
    known.delete(chat);
    known.set(chat, lane);
    return lane;
  };
}

/** For a channel whose every send or edit is one request. One that throws is `later`, as its fate is unknown. */
export function paced(rates: { chat: Rate; overall?: Rate }) {
  const overall = rates.overall && new Pace(rates.overall);
  const laneOf = lanes(() => new Lane(rates.chat, overall));

  return (chat: string, request: () => Promise<SendResult>): Promise<SendResult> => {
    const lane = laneOf(chat);
    return lane.attempt(chat, async () => {
      if (lane.waitMs > LONGEST_WAIT_MS) return tooSoon(lane.waitMs);
      await lane.pace();
      return request().catch((error: unknown) => ({ kind: 'later', cause: causeOf(error) }));
    });
  };
}
