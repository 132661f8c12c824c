/** A place in a recording: 4:05, or 1:04:05. */
export function clock(secs: number): string {
  const [hours, minutes, seconds] = [secs / 3600, (secs / 60) % 60, secs % 60].map(Math.floor);
  const padded = (part = 0) => String(part).padStart(2, '0');
  return hours ? `${hours}:${padded(minutes)}:${padded(seconds)}` : `${minutes}:${padded(seconds)}`;
}
