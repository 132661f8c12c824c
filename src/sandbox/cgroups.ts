/** A cgroup for each job, where systemd delegates one. The kernel then holds the sum of a job's processes to its caps. */
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { SandboxSettings } from '../config/sections/sandbox.ts';
import { MB, processCap } from './caps.ts';
import { OUTER_ENVIRONMENT } from './environment.ts';
import { textIfReadable, unless } from './errno.ts';

const ROOT = '/sys/fs/cgroup';
const PATIENCE_MS = 10_000;

// A scope lasts while any process is in it. So this one's jobs keep their caps after the service, and the anchor, end.
const ANCHOR = `scope=${ROOT}$(sed -n 's/^0:://p' /proc/self/cgroup)
mkdir "$scope/anchor" && echo $$ >"$scope/anchor/cgroup.procs" &&
echo +memory +pids >"$scope/cgroup.subtree_control" && echo "$scope" && read -r _`;

const JOIN = 'echo $$ >"$0/cgroup.procs"; exec "$@"';

/** The options that name the systemd to ask, unless jobs had better stay in this process's own cgroup. */
function managerOptions(): string[] | undefined {
  const own = /^0::(.*)\n$/.exec(textIfReadable('/proc/self/cgroup') ?? '')?.[1];
  if (own === undefined) return undefined;
  // An operator's limit on the whole service is meant for its commands too.
  if (['memory.max', 'cpu.max'].some((limit) => /^\d/.test(textIfReadable(join(ROOT, own, limit)) ?? '')))
    return undefined;
  if (process.getuid?.() === 0) return [];
  // From anywhere else, such as an SSH session, jobs would now end with the user's last logout.
  return own.includes(`/user@${process.getuid?.()}.service/`) ? ['--user'] : undefined;
}

export class JobCgroups {
  readonly #settings: SandboxSettings;
  readonly #live = new Set<string>();
  #anchor: ChildProcess | undefined;
  #scope: Promise<string | undefined> | undefined;

  constructor(settings: SandboxSettings) {
    this.#settings = settings;
  }

  /** `prefix` goes before the command line of a job's wrapper. It is empty where no cgroup can be had. */
  async make(): Promise<{ prefix: string[]; release(): void }> {
    this.#scope ??= this.#askForScope();
    const scope = await this.#scope;
    const name = `job-${crypto.randomUUID()}`;
    if (!scope || !unless(['ENOENT'], () => this.#create(scope, name))) return { prefix: [], release() {} };
    this.#live.add(name);
    return { prefix: ['/bin/sh', '-c', JOIN, join(scope, name)], release: () => void this.#live.delete(name) };
  }

  close(): void {
    this.#anchor?.stdin?.end();
  }

  #create(scope: string, name: string): true {
    // One can be removed only once its last process has gone, which is a little after its job's end.
    for (const ended of readdirSync(scope).filter((other) => other.startsWith('job-') && !this.#live.has(other))) {
      unless(['EBUSY'], () => rmdirSync(join(scope, ended)));
    }
    const set = (limit: string, value: number) => writeFileSync(join(scope, name, limit), `${value}`, { flag: 'r+' });
    mkdirSync(join(scope, name));
    set('memory.max', this.#settings.SANDBOX_MEMORY_MB * MB);
    set('pids.max', processCap(this.#settings));
    // A kernel that does not count swap has no such file.
    unless(['ENOENT'], () => set('memory.swap.max', 0));
    return true;
  }

  async #askForScope(): Promise<string | undefined> {
    const manager = managerOptions();
    if (!manager) return undefined;
    const scope = ['--scope', `--unit=holdfast-jobs-${crypto.randomUUID()}`, '--property=Delegate=yes'];
    // The script goes in a variable, since newer versions expand what they take for variables in the arguments.
    const command = ['/bin/sh', '-c', 'eval "$(printenv ANCHOR)"'];
    const anchor = spawn('systemd-run', [...manager, ...scope, '--slice-inherit', '--collect', '--quiet', ...command], {
      env: { ...OUTER_ENVIRONMENT, ANCHOR, XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}` },
      stdio: ['pipe', 'pipe', 'ignore'],
      detached: true,
    });
    this.#anchor = anchor;
    for (const emitter of [anchor, anchor.stdin]) emitter.on('error', () => anchor.stdout.destroy());

    const lines = createInterface({ input: anchor.stdout, signal: AbortSignal.timeout(PATIENCE_MS) });
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    lines.once('line', resolve).once('close', () => resolve(undefined));
    anchor.once('error', () => resolve(undefined));
    const path = await promise;
    // An operator may stop the scope, and the next job then asks for another.
    if (path) anchor.once('exit', () => (this.#scope = undefined));
    return path;
  }
}
