const WINDOW_MS = 60_000;
const MAX_MESSAGES = 600;

export interface Flood {
  /** The same for every message that is refused in one minute. */
  id: string;
  reason: string;
}

/** Counts each person's messages by the minute. Past the limit it says why a message is not to be taken. */
export function createMessageRate(now = Date.now): (personId: string) => Flood | undefined {
  const minutes = new Map<string, { endMs: number; count: number }>();
  return (personId) => {
    const known = minutes.get(personId);
    const minute = known && known.endMs > now() ? known : { endMs: now() + WINDOW_MS, count: 0 };
    minutes.set(personId, minute);
    if (++minute.count <= MAX_MESSAGES) return undefined;

    const secs = Math.ceil((minute.endMs - now()) / 1000);
    return {
      id: `flood/${personId}/${minute.endMs}`,
      reason: `That is more than ${MAX_MESSAGES} messages in a minute. This one and those of the next ${secs} s are not taken: send them again after that.`,
    };
  };
}
