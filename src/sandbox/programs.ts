import { accessSync, constants, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { SandboxError } from './sandbox.ts';

export const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];

/** Looks on this process's PATH, then beside Node, then in the system's folders. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath), ...SYSTEM_PATH];
  const found = folders
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .find(isExecutable);
  return found && realpathSync(found);
}

export function requireProgram(name: string, systemPackage: string): string {
  const path = findProgram(name);
  if (path) return path;
  throw new SandboxError(
    `Commands cannot run: ${name} is not installed. Start Holdfast with its ./holdfast launcher, or install ${systemPackage}.`,
  );
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
