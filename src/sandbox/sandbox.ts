import type { Connection, Reach, UnseenSecret } from '../contracts/egress.ts';
import type { Kit } from '../contracts/kits.ts';
import type { Paths, SandboxTerms, Snapshot, Undone, UndoOrder } from '../contracts/projects.ts';
import type { SandboxTraits } from '../contracts/sandbox.ts';
import type { StackLogs } from '../contracts/stack-logs.ts';

/** A refusal or failure whose message says what is wrong, fit for the model and for people. */
export class SandboxError extends Error {
  override readonly name = 'SandboxError';
}

/** The system refused what a program needs to start, such as room on the disk. That can pass at any moment. */
export class SystemRefusal extends SandboxError {
  constructor(cause: Error) {
    super(`The sandbox cannot start: ${cause.message}.`, { cause });
  }
}

export interface Expiry {
  beforeMs: number;
  /** The ids of jobs that stay however old they are. */
  keep: string[];
}

export interface Unpacked {
  /** How many workspaces had files already, and were left as they were. */
  kept: number;
}

export interface Sandbox {
  /** What was written in another epoch, and not flushed, may be lost. A back end that flushes by itself has none. */
  epoch?: string;
  /** A workspace comes into being when it is first used. */
  workspace(id: string): Workspace;
  /** Deletes old jobs' records and output, and returns how many. A job with no record can be started again. */
  forgetJobs(expiry: Expiry): Promise<number>;
  /** What commands can do here, provided that they can run at all. */
  traits(signal?: AbortSignal): Promise<SandboxTraits>;
  /** Every workspace, as a gzipped tar of the folder `workspaces`. */
  pack(): AsyncIterable<Uint8Array>;
  /** Adds the workspaces of such a tar. */
  unpack(archive: AsyncIterable<Uint8Array>): Promise<Unpacked>;
  /** Only a back end that reaches a Docker engine has them. */
  stackLogs?: StackLogs;
  /** Only a back end that can mount the host's folders has them. */
  projects?: Projects;
  /** Lets go of what this process holds. Running jobs go on. */
  close(): Promise<void>;
}

export interface Projects {
  /** The terms with real paths. Throws a SandboxError that says why a folder cannot be mounted. */
  vet(terms: SandboxTerms): SandboxTerms;
  /** Gives a new workspace these vetted terms for good. */
  grant(workspaceId: string, terms: SandboxTerms): void;
  /** Undefined for an ordinary workspace. */
  termsOf(workspaceId: string): SandboxTerms | undefined;
  forget(workspaceId: string): void;
  snapshotsOf(project: string): Snapshots;
  surveyOf(project: string): Survey;
  /** The secret files that this workspace's commands cannot read. */
  hiddenFrom(workspaceId: string): Promise<string[]>;
  reveal(workspaceId: string, file: string): void;
}

/** Absolute paths, as commands see them. Each folder has at most one file of `rules`. */
interface Surveyed {
  hidden: string[];
  /** For those of `hidden` that git tracks, the name of a copy of what was committed. */
  standIns: Record<string, string>;
  rules: string[];
}

export interface Survey {
  renew(signal?: AbortSignal): Promise<Surveyed>;
  latest(): Promise<Surveyed>;
}

/** They belong to a project's folder, whichever chats work in it. */
export interface Snapshots {
  /** Does nothing if there is one with this id. */
  take(id: string, signal: AbortSignal): Promise<void>;
  /** Notes how that task has left the project, and gives what it changed. Undefined if it has no snapshot. */
  seal(id: string): Promise<Paths | undefined>;
  /** Newest first. */
  list(): Promise<Snapshot[]>;
  undo(order: UndoOrder): Promise<Undone>;
}

/** Paths are as a command sees them: relative to /workspace, or absolute under it or under the project. */
export interface Workspace {
  /** The folder of the host that is mounted as /workspace, if any. */
  readonly project?: string;
  /** The handle of a job, whether or not it has started. */
  job(id: string): Job;
  read(path: string): AsyncIterable<Uint8Array>;
  /** Creates missing folders. Readers see the old content or the new, never a part. */
  write(path: string, content: string | AsyncIterable<Uint8Array>): Promise<void>;
  /** Resolves once all that was written so far, by jobs too, would outlast a loss of power. */
  flush(): Promise<void>;
  /** Runs a short program with no network and no record. It ends with this process, unlike a job. */
  inspect(argv: string[], options: InspectOptions): Promise<Inspection>;
  /** Installs a kit for all workspaces, unless it is there. Returns whether it was missing. Aborting only detaches. */
  provide(kit: Kit, providing: Providing): Promise<boolean>;
  /** Kills the workspace's jobs and deletes its own files. A mounted folder is not touched. */
  recreate(): Promise<void>;
}

export interface Providing {
  signal: AbortSignal;
  onProgress(latest: string): void;
}

export interface InspectOptions {
  signal: AbortSignal;
  maxBytes: number;
  /** Its standard input. */
  input?: Uint8Array;
}

export interface Inspection {
  exitCode: number;
  stdout: string;
  /** `stdout` as it was written. */
  bytes: Buffer;
  stderr: string;
  /** The program was ended for writing more than `maxBytes`. */
  truncated: boolean;
}

export interface JobSpec {
  command: string;
  timeoutMs: number;
  /** Keeps standard input open for `Job.input`. Otherwise it is empty. */
  interactive: boolean;
  /** Further variables for its environment. They appear in no command line and no record. */
  secrets?: Record<string, string>;
  unseen?: UnseenSecret[];
  /** With this, its only way out is the proxy, which lets it reach no more. */
  reach: Reach | undefined;
}

export type JobEnd =
  | { kind: 'exited'; exitCode: number }
  /** `cause` names the cap, its value and its setting. */
  | { kind: 'capped'; cause: string }
  | { kind: 'killed' }
  /** Its processes vanished and left no verdict, as in a power cut. */
  | { kind: 'lost' };

/** Standard output and error together. `tail` is empty when `head` holds all of it. */
export interface JobOutput {
  head: string;
  tail: string;
  totalBytes: number;
}

/** One command. It outlives this process, and any process finds it again by its id. */
export interface Job {
  /** Does nothing if this job was ever started or killed, however many processes ask at once. */
  start(spec: JobSpec): Promise<void>;
  /** Aborting only detaches. `onOutput` gets the latest stretch of output, a few times a second at most. */
  wait(options: { signal: AbortSignal; onOutput?: (latest: string) => void }): Promise<JobEnd>;
  /** Undefined while it runs. */
  end(): Promise<JobEnd | undefined>;
  output(limits: { headBytes: number; tailBytes: number }): Promise<JobOutput>;
  /** Those that went through the proxy so far. */
  connections(): Promise<Connection[]>;
  /** Copies the whole output to a workspace file. */
  saveOutput(path: string): Promise<void>;
  input(text: string): Promise<void>;
  /** Resolves once all its processes are gone. A job that is killed before it starts never starts. */
  kill(): Promise<void>;
  /** Deletes the record of a job that has ended, after which it could be started again. */
  forget(): Promise<void>;
}
