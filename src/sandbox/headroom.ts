import type { Load } from './processes.ts';

// What one program frees can hide what a job takes at the same moment. So the count is trusted only for as long as
// keeps the reading cheap, which for a few jobs is less than a round.
const TRUSTED_MS_PER_JOB = 50;
const LONGEST_TRUSTED_MS = 10_000;

/**
 * Tells whether a job can have passed a cap since its processes were last read. Reading those of many jobs is costly,
 * and none can have grown by more than the whole machine has.
 */
export class Headroom {
  readonly #machineLoad: () => Load | undefined;
  #machine: Load | undefined;
  #left: Load = { threads: 0, kb: 0 };
  #trustedUntil = 0;

  constructor(machineLoad: () => Load | undefined) {
    this.#machineLoad = machineLoad;
  }

  /** To be asked at every round, as it adds up the growth between them. */
  isSpent(): boolean {
    const [before, now] = [this.#machine, this.#machineLoad()];
    this.#machine = now;
    if (!before || !now) return true;

    this.#left.threads -= Math.max(0, now.threads - before.threads);
    this.#left.kb -= Math.max(0, now.kb - before.kb);
    return this.#left.threads < 0 || this.#left.kb < 0 || performance.now() >= this.#trustedUntil;
  }

  /** From the jobs' loads as they were just read. */
  renew(cap: Load, loads: Load[]): void {
    const left = (of: keyof Load) => cap[of] - Math.max(0, ...loads.map((load) => load[of]));
    this.#left = { threads: left('threads'), kb: left('kb') };
    this.#trustedUntil = performance.now() + Math.min(loads.length * TRUSTED_MS_PER_JOB, LONGEST_TRUSTED_MS);
  }
}
