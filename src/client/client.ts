import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { z } from 'zod';
import {
  ConversationRef,
  type NewConversation,
  type NewMessage,
  Pressed,
  Problem,
  Stopped,
  Submitted,
  TaskRef,
} from '../contracts/api.ts';
import { Update } from '../contracts/events.ts';

const RECONNECT_MS = 1000;

/** The service refused a request. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface Address {
  url: string;
  token?: string;
}

export interface FollowOptions {
  /** The number of the last event already seen. */
  after?: number;
  signal?: AbortSignal;
  /** Told when the connection is lost, and when it is back. */
  onConnection?(connected: boolean): void;
}

export type Client = ReturnType<typeof createClient>;

/** A function as `address` is asked at each request, for a service that may come back elsewhere. */
export function createClient(address: Address | (() => Address)) {
  async function request(
    path: string,
    init: RequestInit & { headers?: Record<string, string> } = {},
  ): Promise<Response> {
    const { url, token } = typeof address === 'function' ? address() : address;
    const headers = { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(`${url}/api/v1${path}`, { ...init, headers });
    if (response.ok) return response;
    const problem = Problem.safeParse(await response.json().catch(() => undefined));
    throw new ApiError(response.status, problem.data?.error ?? `The service answered ${response.status}.`);
  }

  async function post<Result>(
    path: string,
    result: z.ZodType<Result>,
    body: object = {},
    headers = {},
  ): Promise<Result> {
    const init = {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    return result.parse(await (await request(path, init)).json());
  }

  /** Every event once and in order, with deltas between them. It reconnects until it is aborted or refused. */
  async function* follow(
    conversationId: string,
    { after = 0, signal, onConnection }: FollowOptions = {},
  ): AsyncGenerator<Update> {
    let last = after;
    while (!signal?.aborted) {
      try {
        const { body } = await request(`/conversations/${conversationId}/events?after=${last}`, { signal });
        onConnection?.(true);
        for await (const { data } of body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream()) ?? []) {
          // A newer service may send kinds that this client does not know.
          const update = Update.safeParse(JSON.parse(data)).data;
          if (update && 'number' in update) last = update.number;
          if (update) yield update;
        }
      } catch (error) {
        if (error instanceof ApiError && error.status < 500) throw error;
      }
      if (signal?.aborted) return;
      onConnection?.(false);
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }

  return {
    startConversation: (options: z.input<typeof NewConversation> = {}) =>
      post('/conversations', ConversationRef, options),
    /** Sending again with the same key changes nothing. */
    send: (conversationId: string, message: NewMessage, idempotencyKey?: string) =>
      post(
        `/conversations/${conversationId}/messages`,
        Submitted,
        message,
        idempotencyKey ? { 'idempotency-key': idempotencyKey } : {},
      ),
    follow,
    press: (conversationId: string, data: string) =>
      post(`/conversations/${conversationId}/presses`, Pressed, { data }),
    stop: (conversationId: string) => post(`/conversations/${conversationId}/stop`, Stopped),
    stopTask: (taskId: string) => post(`/tasks/${taskId}/stop`, TaskRef),
    retryTask: (taskId: string) => post(`/tasks/${taskId}/retry`, TaskRef),
    download: (fileId: string) => request(`/files/${fileId}`),
  };
}
