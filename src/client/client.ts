// It imports only the types of the contracts, so a browser loads no schema. The service checks what it sends.
import type { Received, Route } from '../contracts/api/index.ts';
import type { Update } from '../contracts/events.ts';
import { type Address, type AnyRequest, type RequestArgument, send, urlOf } from './http.ts';
import { keepReading, type StreamOptions } from './streams.ts';

export interface Client {
  /** Any route of /api/v1/openapi.json, such as `call('GET /tasks/:id', { params: { id } })`. Throws `ApiError`. */
  call<Of extends Route>(route: Of, ...request: RequestArgument<Of>): Promise<Received<Of, 'response'>>;
  /** For a download. */
  fetch<Of extends Route>(route: Of, ...request: RequestArgument<Of>): Promise<Response>;
  /** For a link. */
  url<Of extends Route>(route: Of, ...request: RequestArgument<Of>): string;
  /**
   * Every event after the number `after`, once and in order, with deltas between them, through any restart.
   * A newer service may send kinds that this version does not list.
   */
  follow(conversationId: string, options?: StreamOptions & { after?: number }): AsyncGenerator<Update>;
  /** Says when an entry in the list of conversations may have changed. Look again after each new connection too. */
  changes(options?: StreamOptions): AsyncGenerator<{ conversationId: string }>;
}

/** A function as `address` is asked at each request, for credentials that change. */
export function createClient(address: Address | (() => Address)): Client {
  const current = () => (typeof address === 'function' ? address() : address);
  const request = (route: Route, parts?: unknown) => send(current(), route, parts as AnyRequest);

  return {
    call: async <Of extends Route>(route: Of, ...[parts]: RequestArgument<Of>) =>
      (await request(route, parts)).json() as Promise<Received<Of, 'response'>>,
    fetch: (route, ...[parts]) => request(route, parts),
    url: (route, ...[parts]) => urlOf(current(), route, parts as AnyRequest),

    async *follow(id, { after = 0, ...options } = {}) {
      const query = { after };
      const open = (signal: AbortSignal) => request('GET /conversations/:id/events', { params: { id }, query, signal });
      for await (const update of keepReading<Update>(open, options)) {
        if ('number' in update) query.after = update.number;
        yield update;
      }
    },
    changes: (options = {}) => keepReading((signal) => request('GET /conversations/changes', { signal }), options),
  };
}
