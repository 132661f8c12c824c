// The files that people write by hand in the home folder. Briefers ask for them before every step, hence the stamps.
import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { assureSize, toText } from '../config/text-file.ts';
import { unless } from '../sandbox/errno.ts';

const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'ENAMETOOLONG'];

/** Changes whenever the file does. Undefined if there is no such file. */
export function stampOf(path: string): string | undefined {
  const stats = unless(ABSENT, () => statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
}

/** Also true of a link that leads nowhere. */
export function isThere(path: string): boolean {
  return unless(ABSENT, () => lstatSync(path)) !== undefined;
}

export function namesIn(folder: string): string[] {
  return (existsSync(folder) && unless(ABSENT, () => readdirSync(folder).sort())) || [];
}

/** The path of `name` in `folder`, in whatever case it was saved. */
export function findFile(folder: string, name: string, names?: string[]): string | undefined {
  if (!names && existsSync(join(folder, name))) return join(folder, name);
  const found = (names ?? namesIn(folder)).find((other) => other.toLowerCase() === name.toLowerCase());
  return found && join(folder, found);
}

/** Refuses text that could not be read back. */
export function assureReadable(text: string): void {
  const bytes = Buffer.from(text);
  assureSize(bytes.length);
  toText(bytes);
}

/** Keeps what was made of each key until its stamp changes. A promise that rejects is not kept. */
export function cacheByStamp<Value>() {
  const cache = new Map<string, { stamp: string; value: Value }>();
  return (key: string, stamp: string, make: () => Value): Value => {
    const known = cache.get(key);
    if (known?.stamp === stamp) return known.value;
    const value = make();
    cache.set(key, { stamp, value });
    if (value instanceof Promise) value.catch(() => cache.delete(key));
    return value;
  };
}
