import { glob, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Expiry } from './sandbox.ts';

export async function forgetJobs(home: string, { beforeMs, keep }: Expiry): Promise<number> {
  const kept = new Set(keep);
  let total = 0;
  for await (const path of glob('jobs/*/*', { cwd: home })) {
    const folder = join(home, path);
    if (kept.has(basename(folder)) || (await stat(folder)).mtimeMs >= beforeMs) continue;
    await rm(folder, { recursive: true, force: true });
    total++;
  }
  return total;
}
