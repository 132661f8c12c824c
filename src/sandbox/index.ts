import { mkdirSync, realpathSync } from 'node:fs';
import type { SandboxSettings } from '../config/sandbox-settings.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Backend } from './backend.ts';
import { bubblewrapBackend } from './bubblewrap/backend.ts';
import { DiskMeter } from './disk-meter.ts';
import { hostBackend } from './host.ts';
import { requireProgram } from './programs.ts';
import type { Sandbox } from './sandbox.ts';
import { Spawner } from './spawner.ts';
import { Warden } from './warden.ts';
import { createFolders, foldersOf, openWorkspace } from './workspace.ts';

interface SandboxOptions {
  home: string;
  settings: SandboxSettings;
  log: Logger;
}

/** Starts nothing. Whether commands can run here is found out when the first one is asked for. */
export function openSandbox({ home: givenHome, settings, log }: SandboxOptions): Sandbox {
  // Processes recognise a job by its path, so all of them must spell it alike.
  mkdirSync(givenHome, { recursive: true, mode: 0o700 });
  const home = realpathSync(givenHome);

  const backend = chooseBackend({ home, settings, log });
  const warden = new Warden(settings, log);
  const wrappers = new Map<string, EventTarget>();
  const spawner = new Spawner(home);
  const meters = new Map<string, DiskMeter>();

  let bashPath: string | undefined;
  function bash(): string {
    bashPath ??= requireProgram('bash', 'Bash');
    return bashPath;
  }

  return {
    workspace(id) {
      const folders = foldersOf(home, id);
      const disk = () => {
        const meter = meters.get(id) ?? new DiskMeter(folders, settings.SANDBOX_DISK_MB);
        meters.set(id, meter);
        return meter;
      };
      const prepare = () => {
        createFolders(folders, backend.owner);
        disk();
      };
      return openWorkspace({ folders, backend, settings, log, warden, wrappers, spawner, bash, prepare, disk });
    },

    async close() {
      warden.close();
      await spawner.close();
      await backend.close();
    },
  };
}

function chooseBackend(options: SandboxOptions): Backend {
  const name = options.settings.SANDBOX_BACKEND;
  if (name === 'host') {
    options.log.warn('SANDBOX_BACKEND=host: commands run unconfined, and can read all that Holdfast can.');
    return hostBackend();
  }
  if (name !== 'bubblewrap')
    options.log.warn(`SANDBOX_BACKEND=${name} is not available, so commands run in bubblewrap.`);
  return bubblewrapBackend(options);
}
