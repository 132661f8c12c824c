// What every request over the web needs, whoever chose its address.
import type { Response } from 'undici';

export async function* upTo(maxBytes: number, { headers, body }: Response, tooLarge: Error): AsyncIterable<Uint8Array> {
  if (Number(headers.get('content-length')) > maxBytes) throw tooLarge;
  let sizeBytes = 0;
  for await (const chunk of body ?? []) {
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) throw tooLarge;
    yield chunk;
  }
}

/** A network error's code, such as ECONNREFUSED. */
export function errorCodeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.cause) return errorCodeOf(error.cause);
  return 'code' in error && typeof error.code === 'string' ? error.code : error.message;
}
