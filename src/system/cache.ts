/** Where Holdfast's code and programs are. scripts/prepare.sh gives the names. */
import { homedir } from 'node:os';
import { basename, dirname, extname, join } from 'node:path';

/** Tests run some parts from their source, and not from the build in dist/. */
export const IS_SOURCE = extname(import.meta.filename) === '.ts';
export const CHECKOUT = join(import.meta.dirname, IS_SOURCE ? '../..' : '..');

/** The folder that this Node is installed in. It is one of the launcher's, unless that was bypassed. */
export const TOOLCHAIN = dirname(dirname(process.execPath));

export const isToolchain = (folder: string) => /^toolchain-\d+$/.test(basename(folder));
export const isPackageCopy = (folder: string) => /^package-\d+$/.test(basename(folder));

export function cacheFolder(): string {
  const { XDG_CACHE_HOME } = process.env;
  if (!XDG_CACHE_HOME && isToolchain(TOOLCHAIN)) return dirname(TOOLCHAIN);
  return join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'holdfast');
}
