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
  folder: string;
  lease: string | undefined;
  /** For its environment, which unlike a command line other users cannot read. */
  variables: Record<string, string>;
}

export interface Spawned {
  /** 0 if it is not known to have started. */
  pid: number;
  /** What it wrote to standard error before closing that. */
  complaint: string;
  /** Dispatches `end` when the program has ended, or can no longer be followed. */
  events: EventTarget;
}

export class Spawner {
  readonly #home: string;
  readonly #followed = new Map<string, { events: EventTarget; started(spawned: Spawned): void }>();
  #helper: ChildProcessByStdio<Writable, Readable, null> | undefined;
  #count = 0;

  constructor(home: string) {
    this.#home = home;
  }

  /** The program leads a new session, with no input or output. */
  start(program: Program): Promise<Spawned> {
    this.#helper ??= this.#startHelper();
    const key = String(this.#count++);
    const { promise, resolve } = Promise.withResolvers<Spawned>();
    const events = new EventTarget();

    this.#followed.set(key, { events, started: resolve });

    const variables = asAssignments(program.variables).join('\0');
    const words = [key, program.folder, program.lease ?? '/dev/null', variables, ...program.argv];
    this.#helper.stdin.write(`${words.map((word) => Buffer.from(word).toString('hex')).join(' ')}\n`);
    return promise;
  }

  async close(): Promise<void> {
    const helper = this.#helper;
    helper?.stdin.end();
    if (helper) await once(helper, 'close');
  }

  #startHelper() {
    // The last argument only lets an operator see whose helper this is.
    const argv = ['-IS', SCRIPT, `${this.#home}/jobs`];
    const helper = spawn(requireProgram('python3', 'Python 3'), argv, {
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
    const [what, key = '', pid, complaint = ''] = line.split(' ').map((word) => Buffer.from(word, 'hex').toString());
    const followed = this.#followed.get(key);
    if (what === 'started') followed?.started({ pid: Number(pid), complaint, events: followed.events });
    else this.#end(key);
  }

  #end(key: string): void {
    const followed = this.#followed.get(key);
    this.#followed.delete(key);
    followed?.started({ pid: 0, complaint: 'its helper ended', events: followed.events });
    // In a later turn, so that whoever awaits the result has it first.
    setImmediate(() => followed?.events.dispatchEvent(new Event('end')));
  }
}
