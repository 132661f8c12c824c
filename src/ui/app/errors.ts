import { ApiError } from '../../client/http.ts';

/** `fetch` throws a TypeError when no answer comes, and a proxy answers for a service that is down. */
export function isOutage(error: unknown): boolean {
  return error instanceof TypeError || (error instanceof ApiError && error.status >= 502);
}

export function explain(error: unknown): string {
  if (error instanceof TypeError) return 'Holdfast cannot be reached. Check your connection, and that it is running.';
  return error instanceof Error ? error.message : String(error);
}
