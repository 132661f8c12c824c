import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const sample = (name: string) => readFileSync(join(import.meta.dirname, '../samples', name));

/** Installs a kit if need be, and gives a way to run its programs outside the sandbox. */
export function useKit(kit: 'documents' | 'media') {
  const installer = join(import.meta.dirname, '../../scripts/install-kit.sh');
  const folder = execFileSync(installer, [kit], { encoding: 'utf8' }).trim();
  const run = (program: string, args: string[], input = undefined) =>
    execFileSync(join(folder, program), args, { input, maxBuffer: 2 ** 26 });
  return { folder, run };
}
