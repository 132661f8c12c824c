import { mkdirSync, realpathSync } from 'node:fs';
import type { SandboxSettings } from '../config/sandbox-settings.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Backend } from './backend.ts';
import { reachBroker } from './broker/client.ts';
import { bubblewrapBackend } from './bubblewrap/backend.ts';
import { DiskMeter } from './disk-meter.ts';
import { dockerBackend } from './docker/backend.ts';
import { Engine } from './docker/engine.ts';
import { composeLogs } from './docker/stack-logs.ts';
import { forgetJobs } from './expiry.ts';
import { hostBackend } from './host.ts';
import { localKeeper } from './local-keeper.ts';
import type { Sandbox } from './sandbox.ts';
import { seatbeltBackend } from './seatbelt/backend.ts';
import { Warden } from './warden.ts';
import { createFolders, foldersOf, openWorkspace } from './workspace.ts';

interface SandboxOptions {
  home: string;
  settings: SandboxSettings;
  log: Logger;
}

const NATIVE = process.platform === 'darwin' ? 'seatbelt' : 'bubblewrap';

export const backendOf = (settings: SandboxSettings) => settings.SANDBOX_BACKEND ?? NATIVE;

/** Starts nothing. Whether commands can run here is found out when the first one is asked for. */
export function openSandbox({ home, settings, log }: SandboxOptions): Sandbox {
  // Processes recognise a job by its path, so all of them must spell it alike.
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const options = { home: realpathSync(home), settings, log };

  switch (backendOf(settings)) {
    case 'bubblewrap':
      return sandboxOn(bubblewrapBackend(options), options);
    case 'seatbelt':
      return sandboxOn(seatbeltBackend(options), options);
    case 'docker': {
      const engine = new Engine(settings.SANDBOX_DOCKER_SOCKET);
      const stackLogs = composeLogs(engine, settings.STACK_LOGS_PROJECT);
      return { ...sandboxOn(dockerBackend(engine, options), options), stackLogs };
    }
    case 'broker':
      if (settings.SANDBOXD_URL || settings.SANDBOXD_SOCKET) return reachBroker(settings, log);
      // Oxide Agent's .env asks for a broker that only its own Compose file starts.
      log.warn(`SANDBOX_BACKEND=broker needs SANDBOXD_SOCKET or SANDBOXD_URL, so commands run in ${NATIVE}.`);
      return openSandbox({ ...options, settings: { ...settings, SANDBOX_BACKEND: NATIVE } });
    case 'host':
      log.warn('SANDBOX_BACKEND=host: commands run unconfined, and can read all that Holdfast can.');
      return sandboxOn(hostBackend(), options);
  }
}

function sandboxOn(backend: Backend, { home, settings, log }: SandboxOptions): Sandbox {
  const keeper = backend.keeper ?? localKeeper(home, settings);
  const warden = new Warden(keeper, settings, log);
  const wrappers = new Map<string, EventTarget>();
  const meters = new Map<string, DiskMeter>();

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
      return openWorkspace({ folders, backend, keeper, settings, log, warden, wrappers, prepare, disk });
    },

    forgetJobs: (expiry) => forgetJobs(home, expiry),

    async close() {
      warden.close();
      await keeper.close();
      await backend.close();
    },
  };
}
