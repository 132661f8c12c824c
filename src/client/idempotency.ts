/** Sends with a key that lasts until the same content has got through, so that a second try cannot arrive twice. */
export function sendingOnce() {
  let unsure: { content: string; key: string } | undefined;

  return async (content: string, send: (idempotencyKey: string) => Promise<unknown>): Promise<void> => {
    // Browsers keep randomUUID from pages on plain HTTP.
    if (unsure?.content !== content) unsure = { content, key: crypto.getRandomValues(new Uint32Array(4)).join('-') };
    await send(unsure.key);
    unsure = undefined;
  };
}
