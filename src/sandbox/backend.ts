/** Where one workspace's things are on the host. */
export interface Folders {
  /** What commands see as /workspace. */
  files: string;
  /** What commands see as /tmp. */
  tmp: string;
  /** One record for each job. */
  jobs: string;
  /** The back end's own. */
  state: string;
}

/** A way to confine programs. Job records, caps and file access are built on it and are the same for all. */
export interface Backend {
  /** The user that commands run as, where that is not this process's own. */
  readonly owner: { uid: number; gid: number } | undefined;
  /** Throws a SandboxError where nothing can be run. */
  enter(folders: Folders): Promise<Visit>;
  close(): Promise<void>;
}

/** A workspace that is ready to run programs until `leave` is called. */
export interface Visit {
  /** Goes before a command line to run it as the owner, beside the workspace's other jobs and not yet confined. */
  entrance: string[];
  /** A FIFO that keeps the workspace ready, without this process, for as long as anyone has it open to write. */
  lease: string | undefined;
  /** The command line that runs `argv` confined and capped, with its environment. It is valid behind `entrance`. */
  confine(argv: string[], purpose: Purpose): string[];
  leave(): void;
}

/** An inspection has no network, and runs no program that a job has installed. */
export type Purpose = 'job' | 'inspection';
