import type { SandboxSettings } from '../config/sections/sandbox.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Keeper } from './backend.ts';
import { type Breach, breachBy, loadCap } from './caps.ts';
import type { DiskMeter } from './disk-meter.ts';
import { Headroom } from './headroom.ts';
import type { JobRecord } from './job-record.ts';
import { type Load, machineLoad } from './processes.ts';

const ROUND_MS = 500;

interface Watched {
  record: JobRecord;
  disk: DiskMeter;
}

/** Enforces the caps that are sums, which no limit on one process can: a job's memory, and a workspace's disk. */
export class Warden {
  readonly #keeper: Keeper;
  readonly #settings: SandboxSettings;
  readonly #log: Logger;
  readonly #jobs = new Map<string, Watched>();
  readonly #headroom = new Headroom(machineLoad);
  #hasNewcomer = false;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(keeper: Keeper, settings: SandboxSettings, log: Logger) {
    this.#keeper = keeper;
    this.#settings = settings;
    this.#log = log;
  }

  /** The job is watched until it ends. */
  watch(job: Watched): void {
    if (this.#closed || this.#jobs.has(job.record.folder)) return;
    this.#jobs.set(job.record.folder, job);
    this.#hasNewcomer = true;
    this.#timer ??= setInterval(() => this.#round(), ROUND_MS).unref();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
  }

  #round(): void {
    const loads = this.#headroom.isSpent() || this.#hasNewcomer ? this.#survey() : undefined;
    let freeBytes: number | undefined;
    const overflows = (disk: DiskMeter) => {
      freeBytes ??= disk.free();
      return disk.overflows(freeBytes);
    };
    for (const job of this.#jobs.values()) {
      this.#enforce(job, loads?.get(job), overflows).catch((error: unknown) => {
        this.#log.warn({ err: error, job: job.record.folder }, "Could not check a job's caps");
      });
    }
    if (this.#jobs.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
  }

  /** Lets go of the jobs that have ended, and reads the processes of the others. */
  #survey(): Map<Watched, Load> {
    for (const [key, job] of this.#jobs) {
      if (!this.#keeper.isRunning(job.record)) this.#jobs.delete(key);
    }
    const loadOf = this.#jobs.size > 0 && this.#keeper.survey?.();
    const loads = new Map(loadOf ? this.#jobs.values().map((job) => [job, loadOf(job.record)]) : []);
    this.#headroom.renew(loadCap(this.#settings), [...loads.values()]);
    this.#hasNewcomer = false;
    return loads;
  }

  async #enforce(
    job: Watched,
    load: Load | undefined,
    overflows: (disk: DiskMeter) => Promise<boolean>,
  ): Promise<void> {
    const diskBreach: Breach = { cap: 'disk', limit: this.#settings.SANDBOX_DISK_MB };
    const found = load && breachBy(load, this.#settings);
    const breach = found ?? ((await overflows(job.disk)) ? diskBreach : undefined);
    if (!breach || !this.#keeper.isRunning(job.record)) return;
    try {
      job.record.addVerdict(`${breach.cap} ${breach.limit}`);
    } finally {
      await this.#keeper.kill(job.record);
    }
  }
}
