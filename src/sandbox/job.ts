import { closeSync, constants, existsSync, openSync, writeSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../contracts/egress.ts';
import { msToNextBeat } from '../system/beat.ts';
import { refusalBehind } from './caps.ts';
import { readLedger } from './egress/ledger.ts';
import { rethrowAsRefusal, unless } from './errno.ts';
import { writeFile } from './file-access.ts';
import { readEnds, readInOneBuffer, readLatest, sizeOf } from './job-output.ts';
import { JobRecord } from './job-record.ts';
import { type Job, type JobEnd, type JobOutput, type JobSpec, SandboxError } from './sandbox.ts';
import type { Site } from './site.ts';

/** Linux's limit on one argument, less its terminator. */
const MAX_COMMAND_BYTES = 128 * 1024 - 1;
const POLL_MS = 100;
const OUTPUT_EVERY_MS = 300;
const SLOWEST_POLL_MS = 2000;
const LATEST_BYTES = 2048;
const LAST_WORDS_BYTES = 600;
/** A program that dies by a signal may print a long native stack after its last words. */
const CRASH_REPORT_BYTES = 8192;
const INPUT_PATIENCE_MS = 5000;

/** A job whose whole state is its record and its processes, so that any process can take it up. */
export class RecordedJob implements Job {
  readonly #site: Site;
  readonly #record: JobRecord;

  constructor(site: Site, folder: string) {
    this.#site = site;
    this.#record = new JobRecord(folder);
  }

  async start(spec: JobSpec): Promise<void> {
    if (this.#wasStartedOrKilled()) return;
    checkCommand(spec.command);

    const complaint = await this.#spawnWrapper(spec).catch(rethrowAsRefusal);
    if (!this.#wasStartedOrKilled()) throw new SandboxError(`The command could not be started: ${complaint.trim()}`);
    this.#watch();
    this.#record.flushClaim().catch((error: unknown) => {
      this.#site.log.debug({ err: error, job: this.#record.folder }, "Could not flush a job's claim");
    });
  }

  async wait({ signal, onOutput }: Parameters<Job['wait']>[0]): Promise<JobEnd> {
    let shown = { totalBytes: 0, at: performance.now() };
    let quietSince = shown.at;
    while (true) {
      signal.throwIfAborted();
      // A wrapper that this process started tells of its own end.
      if (this.#site.wrappers.has(this.#record.folder)) this.#site.egress.keepUp(this.#record);
      else {
        const end = await this.#endOrLoss();
        if (end) return end;
      }

      if (onOutput && performance.now() - shown.at >= OUTPUT_EVERY_MS - POLL_MS / 2) {
        const totalBytes = sizeOf(this.#record.output);
        if (totalBytes > shown.totalBytes) {
          onOutput(readLatest(this.#record.output, LATEST_BYTES).latest);
          quietSince = performance.now();
        }
        shown = { totalBytes, at: performance.now() };
      }
      const wrapper = this.#site.wrappers.get(this.#record.folder);
      // The longer a job has been quiet, the less often it is looked at.
      const idleMs = Math.max(wrapper ? OUTPUT_EVERY_MS : POLL_MS, (performance.now() - quietSince) / 10);
      await pause(idleMs < SLOWEST_POLL_MS ? idleMs : msToNextBeat(SLOWEST_POLL_MS), signal, wrapper);
    }
  }

  async end(): Promise<JobEnd | undefined> {
    const claim = this.#record.claim();
    if (claim === 'unclaimed') return this.#record.verdict();
    if (claim === 'being written' || this.#watch()) return undefined;
    this.#site.egress.dismiss(this.#record);

    // Read only now that the wrapper is known to be gone, since a verdict is its last act.
    const verdict = this.#record.verdict();
    if (verdict?.kind === 'exited') return this.#explain(verdict.exitCode) ?? verdict;
    await this.#site.keeper.kill(this.#record);
    return verdict ?? { kind: 'lost' };
  }

  async output(limits: { headBytes: number; tailBytes: number }): Promise<JobOutput> {
    return readEnds(this.#record.output, limits);
  }

  async connections(): Promise<Connection[]> {
    return readLedger(this.#record.connections);
  }

  async saveOutput(path: string): Promise<void> {
    const { output } = this.#record;
    await writeFile(this.#site, path, existsSync(output) ? readInOneBuffer(output) : '');
  }

  async input(typed: string): Promise<void> {
    const flags = constants.O_WRONLY | constants.O_NONBLOCK;
    const fifo = this.#watch() ? unless(['ENOENT', 'ENXIO'], () => openSync(this.#record.input, flags)) : undefined;
    if (fifo === undefined) throw new SandboxError('The job takes no input: it has ended, or is not a background job.');

    try {
      await feed(fifo, Buffer.from(typed));
    } finally {
      closeSync(fifo);
    }
  }

  async kill(): Promise<void> {
    if (await this.end()) return;
    this.#site.prepare();
    this.#record.create(this.#site.backend.owner);
    try {
      this.#record.addVerdict('killed');
    } finally {
      // Also on a full disk.
      await this.#site.keeper.kill(this.#record);
    }
  }

  async forget(): Promise<void> {
    if (await this.end()) await rm(this.#record.folder, { recursive: true, force: true });
  }

  async #endOrLoss(): Promise<JobEnd | undefined> {
    const end = await this.end();
    // Its output is cut down now if the workspace has no room for it.
    if (end) await this.#site.disk().isFull();
    // It was started, so its record went with the power.
    return end ?? (this.#record.claim() === 'unclaimed' ? { kind: 'lost' } : undefined);
  }

  #wasStartedOrKilled(): boolean {
    return this.#record.claim() !== 'unclaimed' || this.#record.verdict() !== undefined;
  }

  /** Resolves once the wrapper has claimed the job or given up, with what it had to say. */
  async #spawnWrapper(spec: JobSpec): Promise<string> {
    const { folders, keeper, egress, wrappers } = this.#site;
    const record = this.#record;
    const visit = await this.#site.enter(spec);
    try {
      record.create(visit.owner);
      const wrapper = await keeper.start({ record, spec: await egress.admit(record, spec, visit), folders, visit });
      wrapper.events.addEventListener('end', visit.leave);
      if (record.claim() === wrapper.pid) {
        wrappers.set(record.folder, wrapper.events);
        wrapper.events.addEventListener('end', () => wrappers.delete(record.folder));
      }
      return wrapper.complaint;
    } catch (error) {
      visit.leave();
      throw error;
    }
  }

  /** Puts the job under the warden if it runs, and says whether it does. */
  #watch(): boolean {
    const record = this.#record;
    if (!this.#site.keeper.isRunning(record)) return false;
    this.#site.egress.keepUp(record);
    this.#site.warden.watch({ record, disk: this.#site.disk() });
    return true;
  }

  #explain(exitCode: number): JobEnd | undefined {
    if (exitCode === 0) return undefined;
    const { latest } = readLatest(this.#record.output, exitCode > 128 ? CRASH_REPORT_BYTES : LAST_WORDS_BYTES);
    return refusalBehind(exitCode, latest, this.#site.settings);
  }
}

function checkCommand(command: string): void {
  if (command.includes('\0')) throw new SandboxError('A command cannot contain a NUL character.');
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new SandboxError('A command can be at most 128 KB long. Write it to a file, and run the file.');
  }
}

async function feed(fifo: number, bytes: Buffer): Promise<void> {
  const deadline = performance.now() + INPUT_PATIENCE_MS;
  let sent = 0;
  while (true) {
    sent += unless(['EAGAIN', 'EPIPE'], () => writeSync(fifo, bytes, sent)) ?? 0;
    if (sent === bytes.length) return;
    if (performance.now() > deadline) {
      throw new SandboxError(`The job is not reading its input. It was given ${sent} of ${bytes.length} bytes.`);
    }
    await sleep(10);
  }
}

/** Resolves after `ms`, at an abort or when `wrapper` exits, whichever is first. */
async function pause(ms: number, signal: AbortSignal, wrapper: EventTarget | undefined): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const wake = () => resolve();
  const timer = setTimeout(wake, ms);
  signal.addEventListener('abort', wake);
  wrapper?.addEventListener('end', wake);
  await promise;
  clearTimeout(timer);
  wrapper?.removeEventListener('end', wake);
  signal.removeEventListener('abort', wake);
}
