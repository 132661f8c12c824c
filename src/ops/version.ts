import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';

const Package = z.object({ version: z.string() });

export function versionIn(folder: string): string {
  return Package.parse(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))).version;
}

/** Where the user put Holdfast. An installed package runs from a copy, which the launcher links back to it. */
export function installedFolder(checkout: string): string {
  const link = join(checkout, '.package');
  return existsSync(link) ? readlinkSync(link) : resolve(checkout);
}

export const launcherOf = (checkout: string) => join(installedFolder(checkout), 'holdfast');
