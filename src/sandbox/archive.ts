/** All the workspaces of a home as one gzipped tar, which is how a backup reaches those of a broker. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { scratchIn } from '../system/scratch.ts';
import { OUTER_ENVIRONMENT } from './environment.ts';
import { createFlusher } from './flush.ts';
import type { Owner } from './job-record.ts';
import { SandboxError, type Unpacked } from './sandbox.ts';
import { Spawner } from './spawner.ts';
import { checkedId } from './workspace.ts';

const FOLDER = 'workspaces';
/** GNU tar ends with this when a running command changed a file as it was read. For macOS's it is any failure. */
const CHANGED_MEANWHILE = process.platform === 'linux' ? 1 : 0;

function startTar(args: string[], options: { cwd: string } & Partial<Owner>) {
  const tar = spawn('tar', args, { ...options, env: OUTER_ENVIRONMENT });
  const ended = Promise.all([text(tar.stderr), once(tar, 'exit')]).then(([complaint]) => complaint.trim().slice(-1000));
  return { tar, ended, [Symbol.dispose]: () => void tar.kill() };
}

export async function* packWorkspaces(home: string): AsyncGenerator<Uint8Array> {
  mkdirSync(join(home, FOLDER), { recursive: true, mode: 0o700 });
  using packing = startTar(['-czf', '-', '--numeric-owner', FOLDER], { cwd: home });
  yield* packing.tar.stdout;
  const complaint = await packing.ended;
  if (packing.tar.exitCode !== 0 && packing.tar.exitCode !== CHANGED_MEANWHILE) {
    throw new SandboxError(`The workspaces could not be read: ${complaint}`);
  }
}

/** `owner` is whom commands run as. That user unpacks, so an archive can do no more than a command could. */
export async function unpackWorkspaces(
  home: string,
  archive: AsyncIterable<Uint8Array>,
  owner: Owner | undefined,
): Promise<Unpacked> {
  await using draft = await scratchIn(home);
  if (owner) chownSync(draft.path, owner.uid, owner.gid);
  using unpacking = startTar(['-xpzf', '-', '--no-same-owner', '--strip-components=1'], { cwd: draft.path, ...owner });
  const [fed] = await Promise.allSettled([pipeline(archive, unpacking.tar.stdin)]);
  const complaint = await unpacking.ended;
  if (unpacking.tar.exitCode !== 0) throw new SandboxError(`The workspaces could not be unpacked: ${complaint}`);
  if (fed.status === 'rejected') throw fed.reason;

  const folders = readdirSync(draft.path, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const ids = folders.map(({ name }) => checkedId(name));
  const targetOf = (id: string) => join(home, FOLDER, id);
  const missing = ids.filter((id) => !existsSync(targetOf(id)) || readdirSync(targetOf(id)).length === 0);
  mkdirSync(join(home, FOLDER), { recursive: true, mode: 0o700 });
  for (const id of missing) renameSync(join(draft.path, id), targetOf(id));
  const spawner = new Spawner(home);
  await createFlusher(spawner)([home]).finally(() => spawner.close());
  return { kept: ids.length - missing.length };
}
