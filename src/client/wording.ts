// Phrases that every surface shares.

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return seconds % 60 ? `${minutes} min ${seconds % 60} s` : `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

/** A command as it is; any other call with its tool's name. */
export function describeCall({ tool, subject }: { tool: string; subject: string }): string {
  return tool === 'execute_command' ? subject : `${tool} ${subject}`.trim();
}

export function describeRetry({ cause, retryAt }: { cause: string; retryAt: string }, nowMs: number): string {
  const waitMs = Date.parse(retryAt) - nowMs;
  return waitMs > 0 ? `${cause} Next try in ${duration(Math.max(waitMs, 1000))}.` : `${cause} Trying again.`;
}
