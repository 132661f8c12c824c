// Requests to the services that an operator has set up. Their addresses are trusted, and so pass no guard.
import { fetch } from 'undici';
import type { z } from 'zod';
import { Problem } from '../contracts/problem.ts';
import { jsonIn } from '../text/json.ts';
import { shorten } from '../text/markdown.ts';
import { dispatcher } from './fetch.ts';
import { errorCodeOf, upTo } from './responses.ts';

const MAX_REPLY_BYTES = 10 * 2 ** 20;

interface Service {
  label: string;
  timeoutSecs: number;
  /** What to do when it answers 401 or 403. */
  whenRefused: string;
}

interface ServiceRequest {
  url: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  json?: unknown;
}

export function bearer(token: string | undefined): Record<string, string> {
  return token ? { authorization: `Bearer ${token}` } : {};
}

/** Every failure but the caller's own abort is a `Problem` that names the service. */
export async function askService<Reply>(
  service: Service,
  request: ServiceRequest,
  reply: z.ZodType<Reply>,
  signal: AbortSignal,
): Promise<Reply> {
  const deadline = AbortSignal.timeout(service.timeoutSecs * 1000);
  const { status, text } = await send(request, AbortSignal.any([signal, deadline])).catch((error: unknown) => {
    signal.throwIfAborted();
    if (deadline.aborted) throw new Problem(`${service.label} did not answer within ${service.timeoutSecs} s.`);
    throw new Problem(`The connection to ${service.label} failed (${errorCodeOf(error)}).`);
  });
  return readReply(service, status, text, reply);
}

async function send({ url, query = {}, headers, json }: ServiceRequest, signal: AbortSignal) {
  const address = new URL(url);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) address.searchParams.set(name, String(value));
  }
  const response = await fetch(address, {
    dispatcher,
    method: json ? 'POST' : 'GET',
    headers: { accept: 'application/json', ...(json ? { 'content-type': 'application/json' } : {}), ...headers },
    body: JSON.stringify(json),
    // Following a redirect could carry a key to another host.
    redirect: 'manual',
    signal,
  });
  const chunks = await Array.fromAsync(upTo(MAX_REPLY_BYTES, response, new Error('its reply is too large')));
  return { status: response.status, text: Buffer.concat(chunks).toString() };
}

export function readReply<Reply>(
  { label, whenRefused }: Omit<Service, 'timeoutSecs'>,
  status: number,
  text: string,
  reply: z.ZodType<Reply>,
): Reply {
  if (status === 401 || status === 403) throw new Problem(`${label} refused the request. ${whenRefused}`);
  // 432 and 433 are Tavily's own, for a plan that is used up.
  if ([402, 429, 432, 433].includes(status)) throw new Problem(`${label} is out of quota, or was asked too often.`);

  const json = jsonIn(text);
  const parsed = reply.safeParse(json);
  if (status < 300 && parsed.success) return parsed.data;
  const said = json === undefined ? '.' : `: ${shorten(JSON.stringify(json), 300)}`;
  throw new Problem(`${label} ${status < 300 ? 'gave no usable answer' : `answered ${status}`}${said}`);
}
