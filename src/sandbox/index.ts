import { mkdirSync, realpathSync } from 'node:fs';
import { hasBroker, type SandboxSettings } from '../config/sections/sandbox.ts';
import type { Logger } from '../contracts/logger.ts';
import { packWorkspaces, unpackWorkspaces } from './archive.ts';
import type { Backend, Folders, Mounts } from './backend.ts';
import { reachBroker } from './broker/client.ts';
import { openLine } from './broker/line.ts';
import { bubblewrapBackend } from './bubblewrap/backend.ts';
import { DiskMeter } from './disk-meter.ts';
import { dockerBackend } from './docker/backend.ts';
import { Engine } from './docker/engine.ts';
import { composeLogs } from './docker/stack-logs.ts';
import { openEgress } from './egress/index.ts';
import { isGuardedFor } from './egress/way.ts';
import { forgetJobs } from './expiry.ts';
import { createFlusher, epochOf } from './flush.ts';
import { hostBackend } from './host.ts';
import { localKeeper } from './local-keeper.ts';
import { openProjects } from './projects/index.ts';
import type { OwnPaths } from './projects/own-paths.ts';
import { assureNoTerms, readTerms } from './projects/terms.ts';
import type { JobSpec, Sandbox, Workspace } from './sandbox.ts';
import { seatbeltBackend } from './seatbelt/backend.ts';
import { Spawner } from './spawner.ts';
import { Warden } from './warden.ts';
import { createFolders, foldersOf, handOver, openWorkspace } from './workspace.ts';

interface SandboxOptions {
  home: string;
  settings: SandboxSettings;
  log: Logger;
  /** Without them, no folder of the host is mounted. */
  ownPaths?(): OwnPaths;
  /** How long to wait for a broker that is away, if not for as long as a restart takes. */
  brokerPatienceMs?: number;
}

const NATIVE = process.platform === 'darwin' ? 'seatbelt' : 'bubblewrap';

const backendOf = (settings: SandboxSettings) => settings.SANDBOX_BACKEND ?? NATIVE;

/** Starts nothing. Whether commands can run here is found out when the first one is asked for. */
export function openSandbox({ home, settings, log, ownPaths, brokerPatienceMs }: SandboxOptions): Sandbox {
  // Processes recognise a job by its path, so all of them must spell it alike.
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const options = { home: realpathSync(home), settings, log, ownPaths };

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
      if (hasBroker(settings))
        return reachBroker(openLine(settings, log, brokerPatienceMs), (id) => assureNoTerms(home, id));
      // Oxide Agent's .env asks for a broker that only its own Compose file starts.
      log.warn(`SANDBOX_BACKEND=broker needs SANDBOXD_SOCKET or SANDBOXD_URL, so commands run in ${NATIVE}.`);
      return openSandbox({ ...options, settings: { ...settings, SANDBOX_BACKEND: NATIVE } });
    case 'host':
      log.warn('SANDBOX_BACKEND=host: commands run unconfined, and can read all that Holdfast can.');
      return sandboxOn(hostBackend(options), options);
  }
}

function sandboxOn(backend: Backend, { home, settings, log, ownPaths }: SandboxOptions): Sandbox {
  const spawner = new Spawner(home);
  const keeper = backend.keeper ?? localKeeper(spawner, settings);
  const warden = new Warden(keeper, settings, log);
  const wrappers = new Map<string, EventTarget>();
  const flushFolders = createFlusher(spawner);
  const meters = new Map<string, DiskMeter>();
  const egress = openEgress(home, settings, log);

  function open(
    id: string,
    folders: Folders,
    mountsOf: () => Promise<Mounts | undefined>,
    project?: string,
  ): Workspace {
    const disk = () => {
      const meter = meters.get(id) ?? new DiskMeter(folders, settings.SANDBOX_DISK_MB);
      meters.set(id, meter);
      return meter;
    };
    const prepare = () => {
      createFolders(folders);
      disk();
    };
    const enter = async (job?: JobSpec) => {
      const mounts = await mountsOf();
      const owner = backend.owner && (mounts?.owner ?? backend.owner);
      prepare();
      if (owner && backend.owner) handOver(folders, owner, backend.owner);
      const isGuarded = isGuardedFor(job, folders, mounts?.project, settings);
      return { ...(await backend.enter(folders, { isGuarded, door: egress.door() }, mounts)), owner };
    };
    const flush = async () => {
      // A chat's mounts are refused once a folder has gone or moved, so its terms are taken unvetted.
      const { project: mounted = [], write = [] } = readTerms(home, id) ?? (await mountsOf()) ?? {};
      await flushFolders([folders.files, folders.jobs, mounted, write].flat());
    };
    const shared = { backend, keeper, settings, log, warden, egress, wrappers };
    return openWorkspace({ ...shared, folders, project, prepare, enter, disk, flush });
  }

  const limitMb = settings.PROJECT_SNAPSHOT_MB;
  const mounting = backend.canMount && ownPaths ? openProjects({ home, limitMb, ownPaths, open }) : undefined;
  const mountsOf = async (id: string) => (mounting ? mounting.mountsOf(id) : void assureNoTerms(home, id));

  return {
    epoch: epochOf(home),
    workspace(id) {
      const project = mounting?.projects.termsOf(id)?.project;
      return open(id, mounting?.foldersFor(id, project) ?? foldersOf(home, id), () => mountsOf(id), project);
    },
    projects: mounting?.projects,
    forgetJobs: (expiry) => forgetJobs(home, expiry),
    pack: () => packWorkspaces(home),
    unpack: (archive) => unpackWorkspaces(home, archive, backend.owner),

    async traits() {
      const traits = { backend: backendOf(settings), ...backend.traits() };
      if (settings.SANDBOX_NETWORK || traits.backend === 'host') return traits;
      return { ...traits, network: 'none', networkCause: 'SANDBOX_NETWORK is off' };
    },

    async close() {
      warden.close();
      await keeper.close();
      await backend.close();
      await spawner.close();
      await egress.close();
    },
  };
}
