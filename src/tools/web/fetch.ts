// The one way to fetch a URL that a model chose.
import { STATUS_CODES } from 'node:http';
import { fetch, type Response } from 'undici';
import type { Reach } from '../../contracts/egress.ts';
import { Problem } from '../../contracts/problem.ts';
import { openDispatcher } from '../../network/fetch.ts';
import type { Guard } from '../../network/guard.ts';
import { whyBarred } from '../../network/reach.ts';
import { errorCodeOf, upTo } from '../../network/responses.ts';
import { destinationOf } from '../../network/routes.ts';
import { shorten } from '../../text/markdown.ts';
import { asOutsideData } from '../outside.ts';
import { barred } from './bounds.ts';
import { parseUrl } from './urls.ts';
import { announcesWall, wallAt } from './walls.ts';

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = {
  'user-agent': 'Mozilla/5.0 (compatible; Holdfast)',
  accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
};

export interface Fetched extends AsyncDisposable {
  /** After redirects. */
  url: URL;
  /** In lower case and with no parameters, such as `text/html`. Empty if the server named none. */
  mediaType: string;
  charset: string | undefined;
  /** Decompressed. It throws a `Problem` as soon as it is known to be longer than `maxBytes`. */
  body(maxBytes: number): AsyncIterable<Uint8Array>;
}

/** Resolves for a 2xx status. Every failure but the caller's own abort is a `Problem`. `timeoutMs` covers the body. */
export async function fetchGuarded(
  guard: Guard,
  address: string,
  { signal, timeoutMs, reach }: { signal: AbortSignal; timeoutMs: number; reach: Reach | undefined },
): Promise<Fetched> {
  const deadline = AbortSignal.timeout(timeoutMs);
  const limited = AbortSignal.any([signal, deadline]);
  let url = parseUrl(address);

  function explain(error: unknown): never {
    signal.throwIfAborted();
    if (error instanceof Problem) throw error;
    if (deadline.aborted) throw new Problem(`${url.host} took longer than ${timeoutMs / 1000} s.`);
    throw new Problem(`The connection to ${url.host} failed (${errorCodeOf(error)}).`);
  }

  async function* bodyOf(response: Response, maxBytes: number): AsyncIterable<Uint8Array> {
    const tooLarge = new Problem(`What ${url.host} sends is larger than the limit of ${maxBytes / 2 ** 20} MB.`);
    try {
      yield* upTo(maxBytes, response, tooLarge);
    } catch (error) {
      explain(error);
    }
  }

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    await using hop = new AsyncDisposableStack();
    assureWithin(reach, url);
    const pinned = await guard(url, limited).catch(explain);
    const dispatcher = hop.adopt(openDispatcher({ pinned }), (agent) => agent.destroy());
    const request = { dispatcher, headers: HEADERS, redirect: 'manual', signal: limited } as const;
    const response = await fetch(url, request).catch(explain);

    const location = response.headers.get('location');
    if (location && REDIRECTS.includes(response.status)) {
      url = redirectTarget(url, location);
      continue;
    }
    if (announcesWall(response.headers)) throw wallAt(url);
    if (!response.ok) throw new Problem(describeStatus(url, response.status));

    const contentType = response.headers.get('content-type') ?? '';
    const connection = hop.move();
    return {
      url,
      mediaType: contentType
        .replace(/[;,].*/, '')
        .trim()
        .toLowerCase(),
      charset: /charset="?([\w-]+)/i.exec(contentType)?.[1],
      body: (maxBytes) => bodyOf(response, maxBytes),
      [Symbol.asyncDispose]: () => connection.disposeAsync(),
    };
  }
  throw new Problem(`The address redirects more than ${MAX_REDIRECTS} times.`);
}

function assureWithin(reach: Reach | undefined, url: URL): void {
  const bar = barred(reach, destinationOf(url));
  if (!bar) return;
  if (bar.cause !== 'unapproved') throw new Problem(`Not fetched. ${whyBarred(bar.cause, bar.host)}`);
  throw new Problem(
    `The network is guarded, and this leads to a host that was not contacted. If the work needs it, make the call for the address below, and the user is asked.\n${asOutsideData(shorten(url.href, 4000))}`,
  );
}

function redirectTarget(from: URL, location: string): URL {
  // Headers are read as Latin-1, but servers write addresses in UTF-8.
  const target = URL.parse(Buffer.from(location, 'latin1').toString(), from.href);
  if (!target || !/^https?:$/.test(target.protocol)) throw new Problem(`${from.host} redirects to no web address.`);
  return target;
}

export function describeStatus(url: URL, status: number): string {
  const advice = [401, 403, 429].includes(status)
    ? ' It may want a sign-in or turn robots away: try another source.'
    : '';
  return `${url.host} answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.${advice}`;
}
