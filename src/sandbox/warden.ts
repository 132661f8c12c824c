import type { SandboxSettings } from '../config/sandbox-settings.ts';
import type { Logger } from '../contracts/logger.ts';
import { type Breach, breachBy } from './caps.ts';
import type { DiskMeter } from './disk-meter.ts';
import type { JobRecord } from './job-record.ts';
import { allProcesses, killSession, runsWithArgument, sessionTree } from './processes.ts';

const ROUND_MS = 500;

interface Watched {
  record: JobRecord;
  session: number;
  disk: DiskMeter;
}

/** Enforces the caps that are sums, which no limit on one process can: a job's memory, and a workspace's disk. */
export class Warden {
  readonly #settings: SandboxSettings;
  readonly #log: Logger;
  readonly #jobs = new Map<string, Watched>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(settings: SandboxSettings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
  }

  /** The job is watched until it ends. */
  watch(job: Watched): void {
    if (this.#closed) return;
    this.#jobs.set(job.record.folder, job);
    this.#timer ??= setInterval(() => this.#round(), ROUND_MS).unref();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
  }

  #round(): void {
    for (const [key, job] of this.#jobs) {
      if (!isRunning(job)) this.#jobs.delete(key);
    }
    if (this.#jobs.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }

    const processes = allProcesses();
    for (const job of this.#jobs.values()) {
      const breach = breachBy(sessionTree(job.session, processes), this.#settings);
      this.#enforce(job, breach).catch((error: unknown) => {
        this.#log.warn({ err: error, job: job.record.folder }, "Could not check a job's caps");
      });
    }
  }

  async #enforce(job: Watched, found: Breach | undefined): Promise<void> {
    const diskBreach: Breach = { cap: 'disk', limit: this.#settings.SANDBOX_DISK_MB };
    const breach = found ?? ((await job.disk.overflows()) ? diskBreach : undefined);
    if (!breach || !isRunning(job)) return;
    job.record.addVerdict(`${breach.cap} ${breach.limit}`);
    await killSession(job.session);
  }
}

function isRunning({ session, record }: Watched): boolean {
  return runsWithArgument(session, record.marker);
}
