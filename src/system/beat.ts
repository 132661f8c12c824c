/**
 * The time until the clock next shows a multiple of `periodMs`. Waking a process costs more than a look at a file, so
 * the many loops that mostly find nothing new wait for this, and share one waking.
 */
export const msToNextBeat = (periodMs: number) => periodMs - (Date.now() % periodMs);
