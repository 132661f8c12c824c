import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { textIfReadable } from './errno.ts';
import { SandboxError } from './sandbox.ts';
import type { Spawner } from './spawner.ts';

const IS_LINUX = process.platform === 'linux';

const kernelFact = (path: string) => textIfReadable(path)?.trim();

/** Changes whenever the system may have lost writes to this folder: at a boot, and when its disk is attached anew. */
export function epochOf(folder: string): string {
  if (!IS_LINUX) return execFileSync('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid'], { encoding: 'utf8' }).trim();
  const { dev } = statSync(folder);
  const device = `/sys/dev/block/${(dev >> 8) & 0xfff}:${(dev & 0xff) | ((dev >> 12) & 0xfff00)}`;
  const attachment = kernelFact(`${device}/diskseq`) ?? kernelFact(`${device}/../diskseq`);
  return `${kernelFact('/proc/sys/kernel/random/boot_id')}/${attachment}`;
}

/** Nobody knows which files a command wrote, so whole file systems are flushed. Those who ask at once share a flush. */
export function createFlusher(spawner: Spawner): (folders: string[]) => Promise<void> {
  const wanted = new Map<number, string>();
  let latest: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;

  async function flush(): Promise<void> {
    const args = IS_LINUX ? ['-f', '--', ...wanted.values()] : [];
    wanted.clear();
    next = undefined;
    await spawner.run(['sync', ...args]).catch((cause: unknown) => {
      throw new SandboxError("The workspace's files could not be written to the disk.", { cause });
    });
  }

  return (folders) => {
    for (const folder of folders.filter(existsSync)) wanted.set(statSync(folder).dev, folder);
    if (wanted.size === 0) return Promise.resolve();
    // One that is under way may have begun before the write.
    next ??= Promise.allSettled([latest]).then(flush);
    latest = next;
    return next;
  };
}
