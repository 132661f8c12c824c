import type { AssistantText, CallRequest, ToolOffer, Turn } from '../contracts/transcript.ts';

export interface ModelRequest {
  system: string;
  tools: ToolOffer[];
  turns: Turn[];
  /** The same for every request of a conversation, for providers that route their cache by a key. */
  cacheKey: string;
}

export interface Usage {
  /** The whole prompt, cached tokens included. */
  inputTokens: number;
  cachedTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
}

/** A reply that ended properly. One that broke off is a `ModelError`. */
export interface Reply {
  message: AssistantText;
  calls: CallRequest[];
  /** `cut` means that the output limit ended it, so the last call may be incomplete. */
  ending: 'complete' | 'cut';
  usage?: Usage;
}

export interface ReplyOptions {
  signal: AbortSignal;
  onDelta(kind: 'text' | 'reasoning', text: string): void;
}

/** One model at one vendor. It makes a single attempt: Temporal owns the retries. */
export interface Model {
  /** `<provider>/<model id>`. */
  readonly route: string;
  readonly contextWindowTokens: number;
  /** Rejects with a `ModelError`, or with the signal's reason once that aborts. */
  reply(request: ModelRequest, options: ReplyOptions): Promise<Reply>;
}

export type ModelErrorKind =
  'RateLimited' | 'Unavailable' | 'BadKey' | 'OutOfMoney' | 'Overflow' | 'BadHistory' | 'BadRequest' | 'NotConfigured';

/**
 * `message` is in our own words: it names the vendor and the setting to check, and may enter Temporal's history.
 * `detail` is the vendor's text, which can quote the prompt or a key, and may not.
 */
export class ModelError extends Error {
  override readonly name = 'ModelError';
  readonly kind: ModelErrorKind;
  readonly detail?: string;
  readonly retryAfterMs?: number;

  constructor(kind: ModelErrorKind, message: string, extra: { detail?: string; retryAfterMs?: number } = {}) {
    super(message);
    this.kind = kind;
    this.detail = extra.detail;
    this.retryAfterMs = extra.retryAfterMs;
  }

  get passing(): boolean {
    return this.kind === 'RateLimited' || this.kind === 'Unavailable';
  }
}
