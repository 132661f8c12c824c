const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Aborts at the first request to end. A second one ends the process at once, which loses nothing. */
export function onInterrupt(): AbortSignal {
  const interrupt = new AbortController();
  for (const signal of SIGNALS) {
    process.on(signal, () => (interrupt.signal.aborted ? process.exit(130) : interrupt.abort()));
  }
  return interrupt.signal;
}
