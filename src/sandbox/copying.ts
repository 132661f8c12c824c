import { MB } from './caps.ts';
import { SandboxError, type Workspace } from './sandbox.ts';

const MAX_COPY_MB = 200;
const PATIENCE_MS = 300_000;

/** A project's hidden files are devices, and stay behind. */
const PACK = 'find . ! -type c ! -type s -print0 | tar --null --no-recursion -T - -cf - | gzip -1';

/** What a copy will lack, such as the folder of a database that runs as another user. */
export async function unreadableIn(workspace: Workspace): Promise<string[]> {
  const unreadable = ['(', '-type', 'f', '-o', '-type', 'd', ')', '!', '-readable'];
  const argv = ['find', '.', ...unreadable, '-prune', '-printf', '%P\\0'];
  const { bytes } = await workspace.inspect(argv, { signal: AbortSignal.timeout(PATIENCE_MS), maxBytes: MB });
  return String(bytes).split('\0').slice(0, -1).sort();
}

/** A folder changes with its entries, so this also notices what was deleted. */
export async function hasChangedSince(workspace: Workspace, since: Date): Promise<boolean> {
  const newer = ['-newerct', `@${since.getTime() / 1000}`];
  const argv = ['find', '.', '-name', '.holdfast', '-prune', '-o', ...newer, '-print', '-quit'];
  const { stdout } = await workspace.inspect(argv, { signal: AbortSignal.timeout(PATIENCE_MS), maxBytes: MB });
  return stdout !== '';
}

/** Each side is done by a program in its own sandbox, so no link leads anywhere. */
export async function packWorkspace(workspace: Workspace): Promise<Uint8Array> {
  const limits = { signal: AbortSignal.timeout(PATIENCE_MS), maxBytes: MAX_COPY_MB * MB };
  const { bytes, truncated, exitCode, stderr } = await workspace.inspect(['sh', '-c', PACK], limits);
  if (truncated) throw new SandboxError(`The workspace is too large to copy: it packs to more than ${MAX_COPY_MB} MB.`);
  if (exitCode !== 0) throw new SandboxError(`The workspace could not be copied: ${stderr.trim()}`);
  return bytes;
}

export async function unpackInto(workspace: Workspace, input: Uint8Array): Promise<void> {
  const limits = { signal: AbortSignal.timeout(PATIENCE_MS), maxBytes: MB, input };
  const { exitCode, stderr } = await workspace.inspect(
    ['tar', '-xzf', '-', '--no-same-owner', '--no-overwrite-dir'],
    limits,
  );
  if (exitCode !== 0) throw new SandboxError(`The workspace could not be copied: ${stderr.trim()}`);
  await workspace.flush();
}
