import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { SandboxSettings } from '../../config/sections/sandbox.ts';
import type { Logger } from '../../contracts/logger.ts';
import { type Backend, type Folders, type Mounts, NOBODY, type Visit, type Way } from '../backend.ts';
import { kernelLimits } from '../caps.ts';
import { commandEnvironment, OUTER_ENVIRONMENT } from '../environment.ts';
import { unless } from '../errno.ts';
import { openKits } from '../kits.ts';
import { findProgram } from '../programs.ts';
import { outermost } from '../projects/vetting.ts';
import { SandboxError, SystemRefusal } from '../sandbox.ts';
import { AGENT_HOME, WORKSPACE } from '../workspace-path.ts';
import { adviceOnNamespaces, IN_IMAGE, isInImage } from './advice.ts';
import { GIT_SETTINGS } from './git-view.ts';
import { type Holder, type HolderPlan, holderSpawner, leaseHolder } from './holder.ts';
import { obstacleTo, planNetwork } from './network.ts';
import { shownBy } from './project-view.ts';
import { Tidying } from './tidying.ts';
import { findToolchain } from './toolchain.ts';
import { DEVICES, prepareView } from './view.ts';
import { WarmHolders } from './warm-holders.ts';

/** Each program gets its own bwrap, inside a network that a holder keeps for its workspace. */
export function bubblewrapBackend(options: { home: string; settings: SandboxSettings; log: Logger }): Backend {
  const { home, settings, log } = options;
  const owner = process.getuid?.() === 0 ? NOBODY : undefined;
  const etc = join(home, 'sandboxes', 'etc');
  const spawner = holderSpawner(home);
  const holders = new WarmHolders();
  const tidying = new Tidying();
  let machine: ReturnType<typeof survey> | undefined;
  let trial: Promise<void> | undefined;
  let hasWorked = false;
  const kits = openKits(home);
  /** Known only once a holder has tried. */
  let faultOfDevice: string | undefined;
  const pasta = findProgram('pasta');

  function survey() {
    if (process.platform !== 'linux') throw new Error(`this is ${process.platform}`);
    if (isInImage()) throw new SandboxError(IN_IMAGE);
    const toolchain = findToolchain();
    // It is mounted from the start, so that a kit needs no restart.
    const hasKits =
      unless(['EACCES', 'EROFS', 'EPERM', 'ENOENT'], () => shareFolder(kits.folder)) ?? existsSync(kits.folder);
    const folders = [...toolchain.folders, ...(hasKits ? [kits.folder] : [])];
    const view = prepareView({ home, etc, toolchain: folders });
    // A job from before a restart may keep a holder alive. New jobs join it only if it was made on the same terms.
    const terms = [settings.SANDBOX_NETWORK, settings.SANDBOX_ALLOWED_ADDRESSES, folders];
    return { ...toolchain, folders, view, leaseName: `lease-${hash('sha256', JSON.stringify(terms)).slice(0, 12)}` };
  }

  function onProxied(cause: string): void {
    if (!faultOfDevice) log.warn(`Commands reach the internet only through a proxy: ${cause}. See docs/sandbox.md.`);
    faultOfDevice = `its network device failed (${cause})`;
  }

  async function visit(folders: Folders, { isGuarded, door }: Way, mounts: Mounts | undefined): Promise<Visit> {
    machine ??= survey();
    const { programs, view, path, leaseName, folders: tools } = machine;
    const writable = mounts ? [mounts.project ?? [], mounts.write].flat() : [];
    // Only root's holder has to be told, since an ordinary user reaches their own folders.
    const mounted = mounts && owner ? shownBy(mounts) : [];
    const shown = outermost(mounted, mounted);

    const plan = (): HolderPlan => {
      const isOnline = settings.SANDBOX_NETWORK && !mounts?.offline;
      return {
        ...(owner ?? { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 }),
        folders: [folders.files, folders.home ?? [], folders.jobs, folders.state, etc, door, tools, shown].flat(),
        sealed: mounts?.owner?.uid === 0 ? DEVICES : [],
        ...(isOnline &&
          planNetwork(isGuarded || obstacleTo(pasta) ? undefined : pasta, settings.SANDBOX_ALLOWED_ADDRESSES, door)),
      };
    };
    const leasePath = join(folders.state, `${leaseName}${identityOf(shown)}-${isGuarded ? 'guarded' : 'open'}`);
    const { holder, leave } = await holders.visit(leasePath, () =>
      leaseHolder({ spawner, path: leasePath, plan, onProxied }),
    );

    const tidy = mounts?.isGuarded ? tidying.enter(writable, mounts.repository?.common) : () => {};
    const agentHome = mounts?.project && AGENT_HOME;

    return {
      entrance: [programs.nsenter, ...entranceOptions(holder, owner && (mounts?.owner ?? owner)), '--'],
      lease: leasePath,
      proxy:
        holder.way === 'none'
          ? undefined
          : {
              isOnlyWay: holder.way === 'proxy',
              shared: { outside: etc, inside: '/etc/sandbox' },
              authorities: mounts?.toolchains?.authorities,
            },
      confine(argv, purpose, further) {
        const users = purpose === 'job' ? mounts?.toolchains : undefined;
        const variables = Object.entries({
          ...commandEnvironment({
            workspace: WORKSPACE,
            home: agentHome,
            tmp: '/tmp',
            path: [...(users?.path ?? []), ...kits.path(), ...path],
            purpose,
          }),
          ...users?.variables,
          ...(agentHome && { GIT_CONFIG_SYSTEM: GIT_SETTINGS }),
          ...further,
        });
        const bwrap = [
          programs.bwrap,
          ...view(folders, mounts),
          ...variables.flatMap((variable) => ['--setenv', ...variable]),
        ];
        // The limits are set inside, where they count this program's processes alone.
        const limited = [programs.prlimit, ...kernelLimits(settings), '--', ...argv];
        if (purpose === 'inspection') return [...bwrap, '--unshare-net', '--', ...limited];
        // The session changes below bwrap's init, so killing the wrapper's group always ends the sandbox, and a
        // command's `kill 0` never reaches the wrapper.
        return [...bwrap, '--', programs.setsid, ...limited];
      },
      leave() {
        leave();
        tidy();
      },
    };
  }

  return {
    owner,
    canMount: true,
    provide: kits.provide,
    traits() {
      const networkCause = obstacleTo(pasta) ?? faultOfDevice;
      return { network: networkCause ? 'proxy' : 'direct', networkCause, mountsWorkspace: true };
    },
    async enter(folders, way, mounts) {
      let entered: Visit | undefined;
      try {
        entered = await visit(folders, way, mounts);
        trial ??= tryOut(entered);
        await trial;
        hasWorked = true;
        return entered;
      } catch (error) {
        entered?.leave();
        if (entered) trial = undefined;
        if (error instanceof SandboxError || !(error instanceof Error)) throw error;
        // Neither can be for want of namespaces.
        if (hasWorked || 'syscall' in error) throw new SystemRefusal(error);
        throw new SandboxError(`The sandbox cannot start: ${error.message}. ${adviceOnNamespaces()}`, { cause: error });
      }
    },
    async close() {
      await holders.close();
      await spawner.close();
      tidying.close();
    },
  };
}

/** Commands may run as another user. */
function shareFolder(folder: string): true {
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o755);
  return true;
}

/** A holder may keep the folders that it started with in view, so one that was replaced or given away needs another. */
function identityOf(folders: string[]): string {
  const facts = folders.map((folder) => statSync(folder)).map(({ ino, uid }) => [ino, uid]);
  return facts.length > 0 ? `-${hash('sha256', facts.join()).slice(0, 8)}` : '';
}

function entranceOptions({ resident }: Holder, owner: Backend['owner']): string[] {
  const network = [`--target=${resident}`, '--net'];
  if (owner) return [...network, '--mount', `--setuid=${owner.uid}`, `--setgid=${owner.gid}`];
  return [...network, '--user', '--preserve-credentials'];
}

/** Without this, a machine where bwrap cannot work would look like a command that fails. */
function tryOut(visit: Visit): Promise<void> {
  const [program = '', ...args] = [...visit.entrance, ...visit.confine(['true'], 'job')];
  return new Promise((resolve, reject) => {
    execFile(program, args, { env: OUTER_ENVIRONMENT }, (error, _, stderr) => {
      if (error) reject(new Error(stderr.trim() || `bwrap ended with ${error.code ?? error.signal}`));
      else resolve();
    });
  });
}
