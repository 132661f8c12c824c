/** The kits on this machine, which all its homes share. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { KITS, Kit } from '../contracts/kits.ts';
import { networkEnvironment } from '../network/environment.ts';
import { CHECKOUT, cacheFolder } from '../system/cache.ts';
import { unlessAborted } from '../system/unless-aborted.ts';
import { duration } from '../text/wording.ts';
import { textIfReadable } from './errno.ts';
import { kill } from './processes.ts';
import { type Providing, SandboxError, type Workspace } from './sandbox.ts';

export const INSTALLER = join(CHECKOUT, 'scripts/install-kit.sh');
const TIME_LIMIT_MS = 90 * 60_000;
const PROGRESS_MS = 5000;
const CAUSE_CHARS = 1200;

interface Kits {
  /** It holds them all, so one mount shows those that come later too. */
  folder: string;
  /** For commands' PATH: the programs of those that are whole just now. */
  path(): string[];
  has(kit: Kit): boolean;
  provide: Workspace['provide'];
}

const recipeOf = (kit: Kit) =>
  ['yml', 'sh'].map((part) => textIfReadable(join(CHECKOUT, `scripts/kits/${kit}.${part}`))).join('');

/** Shows the time that `work` has taken, since an installer cannot tell how much is left. */
export async function showingInstall<Result>(kit: Kit, { onProgress }: Providing, work: () => Promise<Result>) {
  const { purpose, downloadMb } = KITS[kit];
  const lead = `Installing the programs for ${purpose}, only this once (${downloadMb} MB).`;
  const began = performance.now();
  onProgress(lead);
  using _ticking = setInterval(() => onProgress(`${lead} ${duration(performance.now() - began)} so far.`), PROGRESS_MS);
  const result = await work();
  onProgress(`The programs for ${purpose} are installed.`);
  return result;
}

export function openKits(home: string): Kits {
  const cache = cacheFolder();
  const folder = join(cache, 'kits');
  const recipes = new Map(Kit.options.map((kit) => [kit, recipeOf(kit)]));
  const installing = new Map<Kit, Promise<void>>();
  const isWhole = (kit: Kit) => textIfReadable(join(folder, kit, '.recipe')) === recipes.get(kit);

  /** The installer outlives this process. After a restart, the next one waits for its lock and finds the work done. */
  async function install(kit: Kit): Promise<void> {
    const failed = (cause: string) =>
      new SandboxError(
        `The ${kit} kit could not be installed. The next need of it tries again, as does \`holdfast setup ${kit}\`. The cause:\n${cause}`,
      );
    const logFile = join(home, 'logs', `${kit}-kit.log`);
    mkdirSync(join(home, 'logs'), { recursive: true });
    const log = openSync(logFile, 'w', 0o600);
    const env = { ...process.env, ...networkEnvironment(home), XDG_CACHE_HOME: join(cache, '..') };
    const installer = spawn('sh', [INSTALLER, kit], {
      env,
      cwd: '/',
      detached: true,
      stdio: ['ignore', 'ignore', log],
    });
    closeSync(log);
    installer.unref();

    using _limit = setTimeout(() => installer.pid && kill(-installer.pid), TIME_LIMIT_MS).unref();
    await once(installer, 'exit');
    if (installer.signalCode) throw failed(`It was killed, or took over ${duration(TIME_LIMIT_MS)}.`);
    if (!isWhole(kit)) throw failed(textIfReadable(logFile)?.trim().slice(-CAUSE_CHARS) ?? '');
  }

  return {
    folder,
    path: () => Kit.options.filter(isWhole).map((kit) => join(folder, kit, 'exposed')),
    has: isWhole,

    async provide(kit, providing) {
      if (isWhole(kit)) return false;
      const shared = installing.get(kit) ?? install(kit).finally(() => installing.delete(kit));
      installing.set(kit, shared);
      await showingInstall(kit, providing, () => unlessAborted(providing.signal, () => shared));
      return true;
    },
  };
}
