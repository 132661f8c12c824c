import type { ModelRequest, Reply, ReplyOptions } from './model.ts';
import type { Route } from './routes.ts';

/** What a request shows to be let in. */
export interface Access {
  baseUrl: string;
  key?: string;
  /** The ChatGPT account that `key` is for. Only a Codex sign-in names one. */
  accountId?: string;
}

export interface Attempt extends ReplyOptions {
  route: Route;
  access: Access;
  request: ModelRequest;
  /** Call whenever bytes arrive, whatever they are. */
  onLife(): void;
}

/** A wire format. It throws the faults of `faults.ts`, which are classed in one place. */
export interface Protocol {
  reply(attempt: Attempt): Promise<Reply>;
}

/** The lower of the route's limit and the request's, if either has one. */
export function outputCap({ route, request }: Pick<Attempt, 'route' | 'request'>): number | undefined {
  const caps = [route.maxOutputTokens, request.maxOutputTokens].filter((cap) => cap !== undefined);
  return caps.length > 0 ? Math.min(...caps) : undefined;
}

/** The system text, asking for the request's schema where there is one. Even an enforced schema is followed better so. */
export function systemText({ system, schema }: ModelRequest): string {
  const asked = schema && `Reply with nothing but JSON that matches this JSON Schema:\n${JSON.stringify(schema)}`;
  return (asked ? `${system}\n\n${asked}` : system).trim().toWellFormed();
}

/** The headers of a request that is made without an SDK. */
export function jsonHeaders({ key, accountId }: Access): Record<string, string> {
  return {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
    ...(accountId && { 'chatgpt-account-id': accountId, originator: 'holdfast' }),
  };
}
