import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../client/client.ts';
import { ApiError } from '../../client/http.ts';

const PATIENCE_MS = 60_000;
const RETRY_MS = 200;

/** A service that a terminal started may give way to `holdfast serve` at any moment. This one's reads wait for that. */
export function patient(client: Client): Client {
  const call: Client['call'] = async (route, ...request) => {
    for (const end = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
      try {
        return await client.call(route, ...request);
      } catch (error) {
        const isAway = !(error instanceof ApiError) || error.status === 503;
        if (!isAway || !route.startsWith('GET ') || request[0]?.signal?.aborted || Date.now() > end) throw error;
      }
    }
  };
  return { ...client, call };
}
