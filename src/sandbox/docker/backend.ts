import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import type { SandboxSettings } from '../../config/sections/sandbox.ts';
import type { Logger } from '../../contracts/logger.ts';
import { type Backend, type Folders, NOBODY, type Way } from '../backend.ts';
import { outputCapMb } from '../caps.ts';
import { asAssignments, commandEnvironment } from '../environment.ts';
import { textIfPresent, unless } from '../errno.ts';
import { requireProgram, SYSTEM_PATH } from '../programs.ts';
import { SandboxError } from '../sandbox.ts';
import { WORKSPACE } from '../workspace-path.ts';
import { type Blueprint, blueprint, INSIDE } from './container.ts';
import { type Engine, pathOnEngine, tolerate } from './engine.ts';
import { containerKeeper } from './keeper.ts';
import { ensureNetwork, fence } from './network.ts';

const RELAY = join(import.meta.dirname, 'relay.py');
const PATIENCE_MS = 60_000;
const RETRY_MS = 100;
/** Linux's, which Node does not name. */
const O_PATH = 0o10_000_000;

/** A connection to a supervisor, which keeps its container up. */
interface Knock {
  socket: Socket;
  /** Names this run of the container. */
  greeting: string;
}

/** A container for each workspace, whose programs supervisor.py runs. */
export function dockerBackend(
  engine: Engine,
  { home, settings, log }: { home: string; settings: SandboxSettings; log: Logger },
): Backend {
  const self = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  const owner = self.uid === 0 ? NOBODY : undefined;
  const user = owner ?? self;
  const plans = new Map<boolean, Blueprint>();
  if (settings.SANDBOX_ALLOWED_ADDRESSES.some((entry) => 'loopbackPort' in entry)) {
    log.warn("A container cannot reach the host's localhost. In SANDBOX_ALLOWED_ADDRESSES, name its LAN address.");
  }

  /** Holds the greeting of the run that was last made ready, so nothing runs in one whose start was cut off. */
  const readyFile = (plan: Blueprint, folders: Folders) => join(folders.state, `${plan.nameOf(folders)}.ready`);

  async function knockIfReady(plan: Blueprint, folders: Folders): Promise<Knock | undefined> {
    const answer = await knock(plan.doorOf(folders));
    if (answer?.greeting === textIfPresent(readyFile(plan, folders))) return answer;
    answer?.socket.destroy();
    return undefined;
  }

  /** Any number of processes may do this at once, and the container may be on its way out meanwhile. */
  async function bringUp(docker: Docker, plan: Blueprint, folders: Folders, { isGuarded }: Way): Promise<Knock> {
    const isOnNetwork = settings.SANDBOX_NETWORK && !isGuarded;
    if (!(await docker.getImage(settings.SANDBOX_IMAGE).inspect().catch(tolerate(404)))) {
      throw new Error(
        `Docker has no image ${settings.SANDBOX_IMAGE} (SANDBOX_IMAGE). docs/sandbox.md says how to build it`,
      );
    }
    if (isOnNetwork) await ensureNetwork(docker);
    const options = plan.prepare(folders, await pathOnEngine(docker, home));
    const container = docker.getContainer(plan.nameOf(folders));

    for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(RETRY_MS)) {
      await docker.createContainer(options).catch(tolerate(409));
      await container.start().catch(tolerate(304, 404, 409));
      const answer = await knock(plan.doorOf(folders));
      if (!answer) continue;
      try {
        if (isOnNetwork) await fence(docker, plan.nameOf(folders), settings);
        writeFileSync(readyFile(plan, folders), answer.greeting);
        return answer;
      } catch (error) {
        answer.socket.destroy();
        throw error;
      }
    }
    throw new Error('its container does not answer. See "Docker" in docs/sandbox.md');
  }

  return {
    owner,
    async provide(kit) {
      throw new SandboxError(
        `Nothing is installed into the image ${settings.SANDBOX_IMAGE}. If it lacks the ${kit} kit, docs/sandbox.md says how the operator builds it anew.`,
      );
    },
    traits: () => ({ network: 'direct', mountsWorkspace: true }),
    keeper: containerKeeper(engine, user.gid, outputCapMb(settings)),

    async enter(folders, way) {
      const plan = plans.get(way.isGuarded) ?? blueprint(home, settings, user, way);
      plans.set(way.isGuarded, plan);
      const python = requireProgram('python3', 'Python 3');
      const { socket } =
        (await knockIfReady(plan, folders)) ??
        (await engine.use('The sandbox cannot start', (docker) => bringUp(docker, plan, folders, way)));
      return {
        entrance: [python, '-IS', RELAY, plan.doorOf(folders), ''],
        lease: undefined,
        container: plan.nameOf(folders),
        proxy: settings.SANDBOX_NETWORK
          ? { isOnlyWay: way.isGuarded, shared: { outside: way.door, inside: INSIDE.proxy } }
          : undefined,
        confine(argv, purpose, further) {
          const variables = commandEnvironment({ workspace: WORKSPACE, tmp: '/tmp', path: SYSTEM_PATH, purpose });
          return ['/usr/bin/env', ...asAssignments({ ...variables, ...further }), ...argv];
        },
        leave: () => socket.destroy(),
      };
    },

    async close() {},
  };
}

/** Commands can write in the door's folder, so a link there is not followed. */
async function knock(door: string): Promise<Knock | undefined> {
  const handle = unless(['ENOENT', 'EACCES'], () => openSync(door, O_PATH | constants.O_NOFOLLOW));
  if (handle === undefined) return undefined;

  const { promise, resolve } = Promise.withResolvers<Knock | undefined>();
  const socket = connect(`/proc/self/fd/${handle}`).setEncoding('utf8');
  socket.setTimeout(PATIENCE_MS, () => socket.destroy());
  socket.once('data', (greeting: string) => resolve({ socket: socket.setTimeout(0).unref(), greeting }));
  socket.on('error', () => socket.destroy()).on('close', () => resolve(undefined));
  return promise.finally(() => closeSync(handle));
}
