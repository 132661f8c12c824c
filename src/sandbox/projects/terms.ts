// A workspace's terms are a file in the home folder. They name folders of this machine, and nothing in the database
// can open one to a sandbox.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SandboxTerms } from '../../contracts/projects.ts';
import { replaceFile } from '../../system/files.ts';
import { textIfPresent } from '../errno.ts';
import { SandboxError } from '../sandbox.ts';
import { checkedId } from '../workspace.ts';

const fileOf = (home: string, workspaceId: string) => join(home, 'mounts', `${checkedId(workspaceId)}.json`);

/** Undefined for an ordinary workspace. */
export function readTerms(home: string, workspaceId: string): SandboxTerms | undefined {
  const text = textIfPresent(fileOf(home, workspaceId));
  return text === undefined ? undefined : SandboxTerms.parse(JSON.parse(text));
}

/** Before the workspace's first use. */
export function writeTerms(home: string, workspaceId: string, terms: SandboxTerms): void {
  const file = fileOf(home, workspaceId);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, JSON.stringify(terms), { flag: 'wx', mode: 0o600, flush: true });
}

export function amendTerms(home: string, workspaceId: string, amend: (terms: SandboxTerms) => Partial<SandboxTerms>) {
  const terms = readTerms(home, workspaceId);
  if (terms) replaceFile(fileOf(home, workspaceId), JSON.stringify({ ...terms, ...amend(terms) }));
}

export function forgetTerms(home: string, workspaceId: string): void {
  rmSync(fileOf(home, workspaceId), { force: true });
}

/** For a back end that cannot keep to any. It must not run such a chat's commands on other terms. */
export function assureNoTerms(home: string, workspaceId: string): void {
  if (!readTerms(home, workspaceId)) return;
  throw new SandboxError('This chat has mounted folders or is offline, which needs SANDBOX_BACKEND=bubblewrap.');
}
