// What was typed before, for the Up key. Each entry is a line of JSON, so several terminals can append at once.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const KEPT = 100;

function entryOf(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    // A write was cut short.
    return [];
  }
}

export function openHistory(home: string) {
  const file = join(home, 'terminal-history');
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split(/(?<=\n)/) : [];
  if (lines.length > 2 * KEPT) writeFileSync(file, lines.slice(-KEPT).join(''));
  return {
    entries: lines.slice(-KEPT).flatMap(entryOf),
    add: (text: string) => appendFileSync(file, `${JSON.stringify(text)}\n`, { mode: 0o600 }),
  };
}
