import { appendFileSync, chownSync, mkdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cap, capped, isCap } from './caps.ts';
import { textIfPresent } from './errno.ts';
import type { JobEnd } from './sandbox.ts';

/** A claim is written right after it is created. One that stays empty for longer was cut off. */
const CLAIM_WRITE_MS = 5000;

type Verdict = 'killed' | `${Cap} ${number}`;

/**
 * A job's folder, which the job cannot see:
 * - `claim`: the pid of its wrapper, created exclusively
 * - `output`: all that it printed
 * - `input`: a FIFO, if it is interactive
 * - `connections`: where it went through the proxy
 * - `verdict`: how it ended. Anyone may append a line, and the first stands.
 *
 * The small files are read synchronously: that takes microseconds, and keeps each decision in one piece.
 */
export class JobRecord {
  readonly folder: string;
  /** In the command line of the job's wrapper, and of no other process. */
  readonly marker: string;
  readonly output: string;
  readonly input: string;
  readonly connections: string;
  readonly #claim: string;
  readonly #verdict: string;

  constructor(folder: string) {
    this.folder = folder;
    this.marker = `holdfast-job:${folder}`;
    this.output = join(folder, 'output');
    this.input = join(folder, 'input');
    this.connections = join(folder, 'connections');
    this.#claim = join(folder, 'claim');
    this.#verdict = join(folder, 'verdict');
  }

  create(owner: Owner | undefined): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    if (owner) chownSync(this.folder, owner.uid, owner.gid);
  }

  /** The wrapper's pid, which is also the job's session. */
  claim(): number | 'unclaimed' | 'being written' | 'cut off' {
    const text = textIfPresent(this.#claim);
    if (text === undefined) return 'unclaimed';
    if (/^\d+\n$/.test(text)) return Number(text);
    return Math.abs(Date.now() - statSync(this.#claim).mtimeMs) < CLAIM_WRITE_MS ? 'being written' : 'cut off';
  }

  /** A claim that a power cut erased would let the job run twice. */
  async flushClaim(): Promise<void> {
    await using claim = await open(this.#claim);
    await claim.sync();
  }

  addVerdict(verdict: Verdict): void {
    appendFileSync(this.#verdict, `${verdict}\n`);
  }

  verdict(): JobEnd | undefined {
    const text = textIfPresent(this.#verdict);
    const [, word = '', value] = /^(\w+) ?([\d.]*)\n/.exec(text ?? '') ?? [];
    if (word === 'exited') return { kind: 'exited', exitCode: Number(value) };
    if (word === 'killed') return { kind: 'killed' };
    return isCap(word) ? capped(word, Number(value)) : undefined;
  }
}

export interface Owner {
  uid: number;
  gid: number;
}
