import type { Check } from '../../contracts/health.ts';
import type { Logger } from '../../contracts/logger.ts';
import { Problem } from '../../contracts/problem.ts';
import { type Backoff, backoffMs, causeOf, pause } from './waiting.ts';

export const CONNECTING = 'It is connecting.';
export const NOT_LISTENING = 'The bot is not listening.';

const AFTER_A_DROP: Backoff = { firstRetryMs: 250, longestRetryMs: 30_000 };
/** Messengers lock out a bot that keeps trying with a wrong key. A changed setting opens the channel anew at once. */
const AFTER_A_REFUSAL: Backoff = { firstRetryMs: 30_000, longestRetryMs: 900_000 };
/** A connection that ends sooner counts as a failure, so one that flaps is tried less and less often. */
const STEADY_MS = 30_000;

/** A channel's line to its messenger, and how that is doing. */
export class Connection {
  readonly #log: Logger;
  #cause: string | undefined = NOT_LISTENING;
  #upSinceMs = Number.POSITIVE_INFINITY;

  constructor(log: Logger) {
    this.#log = log;
  }

  health(): Check {
    return this.#cause ? { ok: false, cause: this.#cause } : { ok: true };
  }

  /** Events are coming in. */
  up(): void {
    if (!this.#cause) return;
    if (this.#cause !== CONNECTING) this.#log.info('The bot is connected again.');
    this.#cause = undefined;
    this.#upSinceMs = performance.now();
  }

  /** For an SDK that reconnects by itself, within one session. */
  down(cause: string): void {
    if (cause !== this.#cause) this.#log.warn(cause);
    this.#cause = cause;
  }

  /**
   * Runs one session after another until `signal` aborts. A session connects, calls `up`, and lasts as long as its
   * line or its own signal, which also aborts once it has ended. It throws a `Problem` if the messenger refuses the
   * bot's keys or set-up.
   */
  async keep(signal: AbortSignal, session: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.#cause = CONNECTING;
    for (let failures = 0; !signal.aborted; failures++) {
      const ended = new AbortController();
      this.#upSinceMs = Number.POSITIVE_INFINITY;
      const error = await session(AbortSignal.any([signal, ended.signal])).then(
        () => 'The messenger closed it.',
        (thrown: unknown) => thrown,
      );
      ended.abort();
      if (signal.aborted) break;

      const isRefusal = error instanceof Problem;
      this.down(isRefusal ? error.message : `There is no connection. ${causeOf(error)}`);
      if (performance.now() - this.#upSinceMs > STEADY_MS) failures = 0;
      await pause(backoffMs(isRefusal ? AFTER_A_REFUSAL : AFTER_A_DROP, failures), signal);
    }
    this.#cause = NOT_LISTENING;
  }
}
