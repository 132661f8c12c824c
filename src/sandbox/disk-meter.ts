import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Folders, writableIn } from './backend.ts';
import { MB } from './caps.ts';
import { OUTER_ENVIRONMENT } from './environment.ts';
import { keepEnds } from './job-output.ts';
import { JobRecord } from './job-record.ts';

/** What a full workspace may still grow by, so that commands can run to clear it. */
const SLACK_BYTES = MB;

/**
 * Watches a workspace's size, with all that its jobs have printed. Walking a large tree is costly, so it is walked only
 * once the whole file system has grown by as much as the workspace had left.
 */
export class DiskMeter {
  readonly #folders: Folders;
  readonly #capBytes: number;
  #freeBytes: number;
  #usedBytes = 0;
  /** The size past which running jobs are ended. It is raised for a full workspace, which they may be clearing. */
  #ceilingBytes: number | undefined;
  #roomBytes: number;
  #walk: Promise<boolean> | undefined;

  constructor(folders: Folders, capMb: number) {
    this.#folders = folders;
    this.#capBytes = capMb * MB;
    this.#ceilingBytes = this.#capBytes;
    this.#freeBytes = this.free();
    this.#roomBytes = this.#capBytes / 16;
  }

  /** Whether the workspace is past its cap and growing. All are on one file system, so they can share a reading of `free`. */
  async overflows(free = this.free()): Promise<boolean> {
    this.#roomBytes -= Math.max(0, this.#freeBytes - free);
    this.#freeBytes = free;
    if (this.#roomBytes < 0) {
      this.#walk ??= this.#measure().finally(() => {
        this.#walk = undefined;
      });
    }
    return this.#walk ?? false;
  }

  async isFull(): Promise<boolean> {
    // Files may have been deleted since it was found full.
    if (this.#usedBytes > this.#capBytes) this.#roomBytes = -1;
    await this.overflows();
    return this.#usedBytes > this.#capBytes;
  }

  /** The bytes that its file system has left. */
  free(): number {
    const { bfree, bsize } = statfsSync(this.#folders.state);
    return bfree * bsize;
  }

  async #measure(): Promise<boolean> {
    const roomBefore = this.#roomBytes;
    const { jobs } = this.#folders;
    const folders = [...writableIn(this.#folders), jobs];
    let used = await diskUsage(folders);
    // No command can delete what earlier ones printed, so that goes first.
    if (used > this.#capBytes && cutDownOutputs(jobs)) used = await diskUsage(folders);
    this.#usedBytes = used;
    this.#roomBytes += Math.max(this.#capBytes - used, SLACK_BYTES) - roomBefore;

    // The jobs that overflow write on until they are ended, so the next walk sets the new ceiling.
    const ceiling = this.#ceilingBytes ?? Number.POSITIVE_INFINITY;
    const overflowed = used > ceiling;
    this.#ceilingBytes = overflowed ? undefined : Math.min(ceiling, Math.max(this.#capBytes, used + SLACK_BYTES));
    return overflowed;
  }
}

/** Those of the jobs that have ended. False if none was long. */
function cutDownOutputs(jobs: string): boolean {
  const records = readdirSync(jobs).map((id) => new JobRecord(join(jobs, id)));
  return records.filter((record) => record.verdict() && keepEnds(record.output)).length > 0;
}

async function diskUsage(folders: string[]): Promise<number> {
  // Its status is ignored: du fails when a file vanishes under it, and its total is still good.
  const du = spawn('du', ['-skxc', ...folders], { env: OUTER_ENVIRONMENT, stdio: ['ignore', 'pipe', 'ignore'] });
  const [report] = await Promise.all([text(du.stdout), once(du, 'close')]);
  return Number.parseInt(report.trimEnd().split('\n').at(-1) ?? '', 10) * 1024 || 0;
}
