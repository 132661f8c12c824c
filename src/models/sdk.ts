import { Broken, Refused } from './faults.ts';
import type { Http } from './http.ts';

/** The longest delay that a timer takes. Our own watchdog decides when a request has stalled. */
const NEVER_MS = 2 ** 31 - 1;

/** What both SDKs are given, so that they neither retry nor look in the environment. Keys travel with each request. */
export function sdkOptions(http: Http, baseURL: string) {
  return {
    baseURL,
    apiKey: 'unused',
    fetch: http.sdkFetch,
    maxRetries: 0,
    timeout: NEVER_MS,
    logLevel: 'off' as const,
  };
}

/** Makes a client once for each address. */
export function perAddress<Client>(make: (baseUrl: string) => Client): (baseUrl: string) => Client {
  const clients = new Map<string, Client>();
  return (baseUrl) => {
    const client = clients.get(baseUrl) ?? make(baseUrl);
    clients.set(baseUrl, client);
    return client;
  };
}

/** The unread response to an SDK's request. Its errors become our faults. */
export async function responseOf(request: { asResponse(): Promise<Response> }): Promise<Response> {
  try {
    return await request.asResponse();
  } catch (thrown) {
    const { status, headers, error, message } = thrown as Error & Partial<Response> & { error?: unknown };
    throw status ? new Refused(error ?? message, { status, headers }) : new Broken('unreachable', thrown);
  }
}
