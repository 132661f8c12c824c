// Requests to a calendar's server. Messages name its host and never a path, which may be the secret.
import { STATUS_CODES } from 'node:http';
import { Problem } from '../contracts/problem.ts';
import { codeOf } from '../network/fault.ts';
import { openDispatcher } from '../network/fetch.ts';
import type { Guard } from '../network/guard.ts';

const TIMEOUT_MS = 30_000;
const MAX_MEGABYTES = 20;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 307, 308];
/** Outlook gives a shared calendar only to what names a browser. */
const USER_AGENT = 'Mozilla/5.0 (Linux) Chrome/139 Holdfast';

export interface Request {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface Answer {
  /** After redirects. */
  url: URL;
  status: number;
  ok: boolean;
  header(name: string): string;
  body: Buffer;
}

export type Send = (url: URL, request?: Request) => Promise<Answer>;

/** No answer says what came of a request, so it may have had its effect. */
export class Unanswered extends Problem {}

export function describeStatus({ url, status }: Answer): string {
  return `${url.host} answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.`;
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** Where a server points. One behind a proxy often says http, but what began encrypted stays so. */
export function follow(from: URL, href: string): URL {
  const target = URL.parse(href, from.href);
  if (!target || !/^https?:$/.test(target.protocol)) throw new Problem(`${from.host} points to no web address.`);
  if (from.protocol === 'https:') target.protocol = 'https:';
  return target;
}

/** Every hop passes the guard. `authorize` gives the header for an address, if it is to have one. */
export function sender(guard: Guard, signal: AbortSignal, authorize: (url: URL) => string | undefined): Send {
  async function sendOnce(url: URL, { method = 'GET', headers, body }: Request): Promise<Answer> {
    const deadline = AbortSignal.timeout(TIMEOUT_MS);
    const limited = AbortSignal.any([signal, deadline]);
    await using stack = new AsyncDisposableStack();
    try {
      const limits = { pinned: await guard(url, limited), maxResponseSize: MAX_MEGABYTES * 2 ** 20 };
      const answer = await stack
        .adopt(openDispatcher(limits), (dispatcher) => dispatcher.destroy())
        .request({
          origin: url.origin,
          path: url.pathname + url.search,
          method,
          headers: {
            ...headers,
            'user-agent': USER_AGENT,
            'accept-encoding': 'identity',
            authorization: authorize(url),
          },
          body,
          signal: limited,
        });
      const { statusCode: status } = answer;
      const header = (name: string) => String(answer.headers[name] ?? '');
      return { url, status, ok: status < 300, header, body: Buffer.from(await answer.body.arrayBuffer()) };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Problem || !(error instanceof Error)) throw error;
      if (deadline.aborted) throw new Unanswered(`${url.host} took longer than ${TIMEOUT_MS / 1000} s.`);
      if (codeOf(error) === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
        throw new Problem(`What ${url.host} sends is larger than the limit of ${MAX_MEGABYTES} MB.`);
      if (/^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH)/.test(codeOf(error)))
        throw new Problem(`${url.host} does not speak HTTPS. If that is meant, start its address with http://.`);
      throw new Unanswered(`The connection to ${url.host} failed (${codeOf(error)}).`);
    }
  }

  return async (first, request = {}) => {
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const answer = await sendOnce(url, request);
      if (!REDIRECTS.includes(answer.status)) return answer;
      url = follow(url, answer.header('location'));
    }
    throw new Problem(`${first.host} redirects more than ${MAX_REDIRECTS} times.`);
  };
}
