/** `fetch` throws a TypeError when no answer comes. */
export function explain(error: unknown): string {
  if (error instanceof TypeError) return 'Holdfast cannot be reached. Check your connection, and that it is running.';
  return error instanceof Error ? error.message : String(error);
}
