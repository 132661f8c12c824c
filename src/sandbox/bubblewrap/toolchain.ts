import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findProgram, requireProgram, SYSTEM_PATH } from '../programs.ts';

export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];

const FOR_COMMANDS = ['node', 'python3', 'git', 'curl', 'rg', 'bash', 'ffmpeg', 'yt-dlp'];

interface Toolchain {
  programs: Record<'bwrap' | 'nsenter' | 'prlimit' | 'setsid', string>;
  /** What the programs need outside the system's folders. */
  folders: string[];
  path: string[];
}

export function findToolchain(): Toolchain {
  const programs = {
    bwrap: requireProgram('bwrap', 'bubblewrap'),
    nsenter: requireProgram('nsenter', 'util-linux'),
    prlimit: requireProgram('prlimit', 'util-linux'),
    setsid: requireProgram('setsid', 'util-linux'),
  };
  const found = [...FOR_COMMANDS.map(findProgram), findProgram('pasta'), ...Object.values(programs)].filter(
    (path) => path !== undefined,
  );
  const bins = unique(found.map((path) => dirname(path)));
  const own = bins.filter((bin) => !SYSTEM_FOLDERS.some((system) => bin.startsWith(`${system}/`)));
  return { programs, folders: unique(own.flatMap(installationOf)), path: unique([...own, ...bins, ...SYSTEM_PATH]) };
}

/** A conda environment is taken whole. Any other prefix may be a home folder or ~/.cargo, which hold secrets too. */
function installationOf(bin: string): string[] {
  const prefix = dirname(bin);
  if (existsSync(join(prefix, 'conda-meta'))) return [prefix];
  if (basename(bin) !== 'bin') return [];
  return ['bin', 'lib', 'libexec', 'include'].map((name) => join(prefix, name)).filter(existsSync);
}

function unique(items: string[]): string[] {
  return [...new Set(items)];
}
