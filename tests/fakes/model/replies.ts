/** What the scripted model can be told to do. A reply says what to send; each wire knows how. */

export type Piece =
  | string
  | Promise<unknown>
  | { reasoning: string }
  /** A keep-alive that carries nothing. */
  | { ping: true }
  /** An error inside a stream that began with HTTP 200. It ends the stream. */
  | { error: Failure }
  /** One Chat Completions delta, as it is. */
  | { delta: object }
  /** Bytes, as they are. */
  | { wire: string };

export interface Call {
  name: string;
  /** A string is sent as it is, valid or not. */
  args: unknown;
  id?: string;
  /** More fields of the call, which later requests must bring back. Chat Completions only. */
  fields?: object;
}

export interface Failure {
  message?: string;
  code?: string | number;
  type?: string;
  headers?: Record<string, string>;
  /** The whole body, in place of the protocol's usual one. */
  body?: unknown;
}

export interface Play {
  pieces?: Piece[];
  calls?: Call[];
  /** More fields of the message, which later requests must bring back. Chat Completions only. */
  fields?: object;
  /** `length` means the output limit in every protocol. Any other word is sent as it is. */
  finish?: string;
  /** In place of a proper end: drop the connection, close it cleanly, or keep it open and send nothing. */
  end?: 'cut' | 'close' | 'silence';
  usage?: { input?: number; cached?: number; output?: number; wire?: object };
  failure?: Failure & { status: number };
}

export interface Message {
  role: 'user' | 'assistant' | 'tool';
  text: string;
}

export interface ModelRequest {
  raw: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests look into whatever was sent
  body: any;
  headers: Record<string, string | string[] | undefined>;
  system: string;
  tools: string[];
  messages: Message[];
}

export type Reply = Play | Held | ((request: ModelRequest) => Reply | Promise<Reply>);

export interface Held {
  reply: Reply;
  /** Resolves when a request arrives for this reply. */
  reached: Promise<ModelRequest>;
  release(): void;
  onReached(request: ModelRequest): void;
  released: Promise<void>;
}

export const says = (text: string, more: Play = {}): Play => ({ pieces: [text], ...more });

export const calls = (name: string, args: unknown = {}, more: Play = {}): Play => ({
  calls: [{ name, args }],
  ...more,
});

export const callsAll = (...all: [name: string, args: unknown][]): Play => ({
  calls: all.map(([name, args]) => ({ name, args })),
});

export const fails = (status: number, failure: Failure = {}): Play => ({ failure: { status, ...failure } });

/** Sends each piece by itself. A promise among them is awaited. */
export const streams = (...pieces: Piece[]): Play => ({ pieces });

/** Reasons first, in the protocol's own way, and then expects that reasoning back where real servers do. */
export const thinks = (reasoning: string, play: Play): Play => ({
  ...play,
  pieces: [{ reasoning }, ...(play.pieces ?? [])],
});

/** Full control. */
export const raw = (play: Play): Play => play;

/** Waits for `release()`. Until it has reached a caller who is still there, it also answers repeats of its request. */
export function held(reply: Reply): Held {
  const reached = Promise.withResolvers<ModelRequest>();
  const released = Promise.withResolvers<void>();
  return {
    reply,
    reached: reached.promise,
    onReached: reached.resolve,
    released: released.promise,
    release: released.resolve,
  };
}
