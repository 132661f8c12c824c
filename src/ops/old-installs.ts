import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { unless } from '../sandbox/errno.ts';
import { CHECKOUT, isPackageCopy, isToolchain } from '../system/cache.ts';
import { listProcesses } from '../system/processes.ts';

const DAY_MS = 24 * 3_600_000;
/** What the launcher writes last when it installs a toolchain or copies a package, and at each start. */
const MARKS = ['.complete', '.package', '.used'];

const isOld = (path: string) => Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > DAY_MS;

const isDeleted = (folder: string) => lstatSync(join(folder, 'bin'), { throwIfNoEntry: false })?.isSymbolicLink();

/** The command line and the program of each process. */
function pathsInUse(): string[] {
  const programOf = (pid: number) =>
    unless(['ENOENT', 'EACCES', 'EPERM', 'ESRCH'], () => readlinkSync(`/proc/${pid}/exe`));
  return listProcesses().flatMap(({ pid, command }) => [command, programOf(pid) ?? '']);
}

/**
 * Once `toolchain` has served for a day, deletes the toolchains and packages' copies beside it that no launcher has
 * started for as long and no process runs from. A launcher that wants one again installs it again. Returns how many.
 */
export async function deleteOldInstalls(toolchain: string): Promise<number> {
  if (!isToolchain(toolchain) || !isOld(join(toolchain, '.complete'))) return 0;
  const cache = dirname(toolchain);
  const unused = readdirSync(cache, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && (isToolchain(entry.name) || isPackageCopy(entry.name)))
    .map(({ name }) => join(cache, name))
    .filter((folder) => ![toolchain, CHECKOUT].includes(folder) && !isDeleted(folder))
    .filter((folder) => isOld(existsSync(join(folder, '.used')) ? join(folder, '.used') : folder));
  const inUse = unused.length > 0 ? pathsInUse() : [];
  const due = unused.filter((folder) => !inUse.some((path) => path.includes(`${folder}/`)));

  for (const folder of due) {
    for (const mark of MARKS) await rm(join(folder, mark), { force: true });
    await rm(folder, { recursive: true, force: true });
    if (!isToolchain(folder)) continue;
    // Scripts and virtual environments in workspaces name its Python.
    await mkdir(folder);
    for (const part of ['lib', 'bin']) await symlink(join('..', basename(toolchain), part), join(folder, part));
  }
  return due.length;
}
