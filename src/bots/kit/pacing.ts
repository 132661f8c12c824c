import { setTimeout as sleep } from 'node:timers/promises';
import type { SendResult } from '../../contracts/channel.ts';
import { causeOf } from './waiting.ts';

/** A send that would have to wait for longer is put off, so that it holds no worker. */
const LONGEST_WAIT_MS = 3000;
const FORGET_AFTER_MS = 600_000;
const TOO_SOON = "The messenger's rate limit for this chat has not passed.";

/** Lets `burst` requests through at once, and then one in each interval. */
export class Pace {
  readonly #intervalMs: number;
  readonly #burst: number;
  #bookedUntil = 0;

  constructor(intervalMs: number, burst: number) {
    this.#intervalMs = intervalMs;
    this.#burst = burst;
  }

  get isSpent() {
    return this.waitMs > 0;
  }

  async take() {
    const waitMs = this.waitMs;
    this.#bookedUntil = Math.max(this.#bookedUntil, performance.now()) + this.#intervalMs;
    if (waitMs > 0) await sleep(waitMs);
  }

  get waitMs() {
    return this.#bookedUntil - (this.#burst - 1) * this.#intervalMs - performance.now();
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

/** `burst` at once, and then one in each interval. For 20 a minute, burst + 60 s / interval must not pass 20. */
export interface Rate {
  intervalMs: number;
  burst: number;
}

/**
 * Keeps a channel's sends and edits to its rates, and each chat's in the order asked. A `later` with `afterMs` holds
 * that chat back for so long. A request that throws is `later` too, as its fate is unknown.
 */
export function paced(rates: { chat: Rate; overall?: Rate }) {
  const overall = rates.overall && new Pace(rates.overall.intervalMs, rates.overall.burst);
  const chats = new Map<string, { pace: Pace; flood: Cooldown; inUse: Cooldown; last: Promise<unknown> }>();

  function laneOf(chat: string) {
    for (const [other, { inUse, flood }] of chats) if (inUse.leftMs + flood.leftMs === 0) chats.delete(other);
    const pace = new Pace(rates.chat.intervalMs, rates.chat.burst);
    const lane = chats.get(chat) ?? { pace, flood: new Cooldown(), inUse: new Cooldown(), last: Promise.resolve() };
    lane.inUse.start(FORGET_AFTER_MS);
    chats.set(chat, lane);
    return lane;
  }

  return (chat: string, request: () => Promise<SendResult>): Promise<SendResult> => {
    const lane = laneOf(chat);
    const result = lane.last.then(async (): Promise<SendResult> => {
      const { pace, flood } = lane;
      const afterMs = Math.max(flood.leftMs, pace.waitMs > LONGEST_WAIT_MS ? Math.ceil(pace.waitMs) : 0);
      if (afterMs > 0) return { kind: 'later', cause: TOO_SOON, afterMs };

      await pace.take();
      await overall?.take();
      const outcome = await request().catch((error: unknown): SendResult => ({ kind: 'later', cause: causeOf(error) }));
      if (outcome.kind === 'later' && outcome.afterMs) flood.start(outcome.afterMs);
      return outcome;
    });
    lane.last = result;
    return result;
  };
}
