import type { Reach } from '../contracts/egress.ts';
import type { SandboxTerms } from '../contracts/projects.ts';
import type { SandboxTraits } from '../contracts/sandbox.ts';
import type { Purpose } from './environment.ts';
import type { JobRecord, Owner } from './job-record.ts';
import type { Load } from './processes.ts';
import type { Repository } from './projects/repository.ts';
import type { Toolchains } from './projects/toolchains.ts';
import type { JobSpec, Workspace } from './sandbox.ts';
import type { Spawned } from './spawner.ts';

/** Who commands run as where this process is root. */
export const NOBODY = { uid: 65_534, gid: 65_534 };

/** Where one workspace's things are on the host. All are Holdfast's own: a project is never among them. */
export interface Folders {
  /** What commands see as /workspace, unless a project is mounted there. */
  files: string;
  /** With a project, the commands' home, if that is not `home` in `files`. */
  home?: string;
  /** What commands see as /tmp. */
  tmp: string;
  /** One record for each job. */
  jobs: string;
  /** The back end's own. */
  state: string;
}

export const writableIn = ({ files, tmp, home }: Folders) => [files, tmp, home ?? []].flat();

/** A workspace's terms, vetted just now. */
export interface Mounts extends SandboxTerms {
  /** The owner of the writable folders, if there are any. */
  owner: Owner | undefined;
  /** False only for Holdfast's own programs, which see the project just as it is. */
  isGuarded: boolean;
  repository: Repository | undefined;
  toolchains?: Toolchains;
  /** Secret files, as commands would see them. */
  hidden: string[];
  /** By a hidden file, the file of the host that is shown in its place. */
  standIns?: Record<string, string>;
}

/** How a visit's jobs get out. */
export interface Way {
  /** Only through the proxy. */
  isGuarded: boolean;
  /** The folder on the host with the proxy's socket. */
  door: string;
}

/** A folder that jobs can read, on the host and as they see it. */
export interface SharedFolder {
  outside: string;
  inside: string;
}

/** A job with what it needs to get out. `variables` hold no secret. */
export type Launch = JobSpec & { variables?: Record<string, string> };

/** A way to confine programs. Job records, caps and file access are built on it and are the same for all. */
export interface Backend {
  /** The user that commands run as, where that is not this process's own. */
  readonly owner: Owner | undefined;
  /** Whether `enter` takes mounts. */
  readonly canMount?: boolean;
  /** Unless given, wrappers are processes beside this one. */
  readonly keeper?: Keeper;
  provide: Workspace['provide'];
  /** With the network on. */
  traits(): Omit<SandboxTraits, 'backend'>;
  /** Throws a SandboxError where nothing can be run. */
  enter(folders: Folders, way: Way, mounts?: Mounts): Promise<Visit>;
  close(): Promise<void>;
}

/** Starts the wrappers of jobs apart from this process, and finds them again from their records alone. */
export interface Keeper {
  /** Resolves once the wrapper has claimed the job or given up. */
  start(job: { record: JobRecord; spec: Launch; folders: Folders; visit: Visit }): Promise<Spawned>;
  isRunning(record: JobRecord): boolean;
  /** Resolves once all the job's processes are gone. */
  kill(record: JobRecord): Promise<void>;
  /** Looks at the machine once, and then tells what a job's processes hold together. */
  survey?(): (record: JobRecord) => Load;
  close(): Promise<void>;
}

/** A workspace that is ready to run programs until `leave` is called. */
export interface Visit {
  /** Goes before a command line to run it as the owner, beside the workspace's other jobs and not yet confined. */
  entrance: string[];
  /** A FIFO that keeps the workspace ready, without this process, for as long as anyone has it open to write. */
  lease: string | undefined;
  /** For a keeper that starts wrappers in the workspace's own. */
  container?: string;
  /** Unless jobs have no door to the proxy. */
  proxy?: {
    isOnlyWay: boolean;
    shared: SharedFolder;
    /** Those that a project's user has them trust, as PEM. */
    authorities?: string[];
  };
  /** For a back end that keeps a job within its reach by itself: the variables that tell it how, and where to record. */
  guard?(reach: Reach, ledger: string): Record<string, string>;
  /** The command line that runs `argv` confined and capped, with its environment. It is valid behind `entrance`. */
  confine(argv: string[], purpose: Purpose, variables?: Record<string, string>): string[];
  leave(): void;
}
