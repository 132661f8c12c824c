import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const EXACT_NAMES = ['.env', 'config.yaml', 'mcp.json', 'permissions.yaml', 'HEARTBEAT.md'];

/** Notepad adds `.txt`. */
const likenessOf = (name: string) =>
  name
    .trim()
    .toLowerCase()
    .replace(/\.txt$/, '')
    .replace(/\.yml$/, '.yaml');

/** Warnings for the files in the home folder that are not read because their names are only nearly right. */
export function misnamedIn(home: string): string[] {
  return namesIn(home).flatMap((name) => {
    const meant = EXACT_NAMES.find((exact) => likenessOf(exact) === likenessOf(name));
    return meant && !existsSync(join(home, meant)) ? `${join(home, name)} is not read. Rename it to ${meant}.` : [];
  });
}

/** Empty for a folder that is not there yet, or whose files' own readers will say what is wrong with it. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
