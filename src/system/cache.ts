/** What the launcher keeps in the cache folder. scripts/prepare.sh gives the names. */
import { basename, dirname } from 'node:path';

/** The folder that this Node is installed in. It is one of the launcher's, unless that was bypassed. */
export const TOOLCHAIN = dirname(dirname(process.execPath));

export const isToolchain = (folder: string) => /^toolchain-\d+$/.test(basename(folder));
export const isPackageCopy = (folder: string) => /^package-\d+$/.test(basename(folder));
