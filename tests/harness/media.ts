import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const sample = (name: string) => readFileSync(join(import.meta.dirname, '../samples', name));

/** Installs ffmpeg and yt-dlp if need be, and puts them on this process's PATH, which services inherit. */
export function useMediaPrograms() {
  const folder = execFileSync(join(import.meta.dirname, '../../scripts/setup-media.sh'), { encoding: 'utf8' }).trim();
  process.env.PATH += `:${folder}`;
}
