import type { SandboxSettings } from '../config/sandbox-settings.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Backend, Folders } from './backend.ts';
import type { DiskMeter } from './disk-meter.ts';
import type { Warden } from './warden.ts';

/** What the jobs and the file access of one workspace work with. */
export interface Site {
  folders: Folders;
  backend: Backend;
  settings: SandboxSettings;
  log: Logger;
  warden: Warden;
  /** For each job that this process started and that still runs, by record folder: resolves at its wrapper's exit. */
  exits: Map<string, Promise<void>>;
  /** Creates the folders if need be. */
  prepare(): void;
  disk(): DiskMeter;
}
