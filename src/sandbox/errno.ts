import { readFileSync } from 'node:fs';
import { SystemRefusal } from './sandbox.ts';

/** Undefined where `action` fails with one of the system's error `codes`. */
export function unless<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Error && 'code' in error && codes.includes(String(error.code))) return undefined;
    throw error;
  }
}

/** For a failed start. Callers can do without the sandbox after a `SandboxError`, and take any other for a bug. */
export function rethrowAsRefusal(error: unknown): never {
  throw error instanceof Error && 'syscall' in error ? new SystemRefusal(error) : error;
}

export const textIfPresent = (path: string) => unless(['ENOENT'], () => readFileSync(path, 'utf8'));

export const textIfReadable = (path: string) => unless(['ENOENT', 'EACCES'], () => readFileSync(path, 'utf8'));
