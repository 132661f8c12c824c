/** Starts detached programs through a small helper. spawner.py gives the reason and the protocol. */
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { asAssignments, OUTER_ENVIRONMENT } from './environment.ts';
import { requireProgram } from './programs.ts';

const SCRIPT = join(import.meta.dirname, 'spawner.py');

interface Program {
  argv: string[];
  folder?: string;
  lease?: string;
  /** For its environment, which unlike a command line other users cannot read. */
  variables?: Record<string, string>;
}

export interface Spawned {
  /** 0 if it is not known to have started. */
  pid: number;
  /** What it wrote to standard error before closing that. */
  complaint: string;
  /** Dispatches `end` when the program has ended, with its status as the detail, or can no longer be followed. */
  events: EventTarget;
}

export class Spawner {
  readonly #arguments: string[];
  readonly #followed = new Map<string, { events: EventTarget; started(spawned: Spawned): void }>();
  #helper: ChildProcessByStdio<Writable, Readable, null> | undefined;
  #count = 0;

  /** With a `script`, each program is that script's `main`. */
  constructor(home: string, script?: string) {
    // The home only lets an operator see whose helper this is.
    this.#arguments = ['-IS', SCRIPT, `${home}/jobs`, ...(script ? [script] : [])];
  }

  /** The program leads a new session, with no input or output. */
  start({ argv, folder = '/', lease = '/dev/null', variables = {} }: Program): Promise<Spawned> {
    this.#helper ??= this.#startHelper();
    const key = String(this.#count++);
    const { promise, resolve } = Promise.withResolvers<Spawned>();
    const events = new EventTarget();

    this.#followed.set(key, { events, started: resolve });

    const words = [key, folder, lease, asAssignments(variables).join('\0'), ...argv];
    this.#helper.stdin.write(`${words.map((word) => Buffer.from(word).toString('hex')).join(' ')}\n`);
    return promise;
  }

  /** Rejects unless the program is known to have succeeded. */
  async run(argv: string[]): Promise<void> {
    const { complaint, events } = await this.start({ argv });
    const [{ detail: status }] = await once(events, 'end');
    if (status !== '0') throw new Error(complaint.trim() || `${argv[0]} did not finish`);
  }

  async close(): Promise<void> {
    const helper = this.#helper;
    helper?.stdin.end();
    if (helper) await once(helper, 'close');
  }

  #startHelper() {
    const helper = spawn(requireProgram('python3', 'Python 3'), this.#arguments, {
      env: OUTER_ENVIRONMENT,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    createInterface({ input: helper.stdout }).on('line', (line) => this.#hear(line));
    // Either failure is followed by `close`.
    for (const emitter of [helper, helper.stdin]) emitter.on('error', () => helper.kill());
    helper.on('close', () => {
      this.#helper = undefined;
      for (const key of this.#followed.keys()) this.#end(key);
    });
    return helper;
  }

  #hear(line: string): void {
    const [what, key = '', number, complaint = ''] = line.split(' ').map((word) => Buffer.from(word, 'hex').toString());
    const followed = this.#followed.get(key);
    if (what === 'started') followed?.started({ pid: Number(number), complaint, events: followed.events });
    else this.#end(key, number);
  }

  #end(key: string, status?: string): void {
    const followed = this.#followed.get(key);
    this.#followed.delete(key);
    followed?.started({ pid: 0, complaint: 'its helper ended', events: followed.events });
    // In a later turn, so that whoever awaits the result has it first.
    setImmediate(() => followed?.events.dispatchEvent(new CustomEvent('end', { detail: status })));
  }
}
