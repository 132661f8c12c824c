import { EventSourceParserStream } from 'eventsource-parser/stream';
import { ApiError } from './http.ts';

const RECONNECT_MS = 1000;
/** The service sends a keep-alive every 15 s. A phone that changes networks gets no other sign of a dead stream. */
const SILENCE_MS = 40_000;

export interface StreamOptions {
  signal?: AbortSignal;
  /** Told each time that the connection is made or lost. */
  onConnection?(connected: boolean): void;
}

async function* readOnce<Data>(
  open: (signal: AbortSignal) => Promise<Response>,
  { signal, onConnection }: StreamOptions,
) {
  const leaving = new AbortController();
  let silence: ReturnType<typeof setTimeout> | undefined;
  function heard(): void {
    clearTimeout(silence);
    silence = setTimeout(() => leaving.abort(), SILENCE_MS);
  }

  try {
    heard();
    const { body } = await open(signal ? AbortSignal.any([signal, leaving.signal]) : leaving.signal);
    onConnection?.(true);
    // Read by hand, as Safari cannot iterate over a stream.
    const reader = body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ onComment: heard }))
      .getReader();
    for (let next = await reader?.read(); next?.value; next = await reader?.read()) {
      heard();
      const data: Data = JSON.parse(next.value.data);
      yield data;
    }
  } finally {
    clearTimeout(silence);
    leaving.abort();
  }
}

/** The data of a stream of server-sent events. It is opened again until it is aborted or refused. */
export async function* keepReading<Data>(
  open: (signal: AbortSignal) => Promise<Response>,
  options: StreamOptions,
): AsyncGenerator<Data> {
  while (!options.signal?.aborted) {
    try {
      yield* readOnce<Data>(open, options);
    } catch (error) {
      if (error instanceof ApiError && error.status < 500) throw error;
    }
    if (options.signal?.aborted) return;
    options.onConnection?.(false);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
