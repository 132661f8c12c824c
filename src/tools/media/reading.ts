import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Kit } from '../../contracts/kits.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Inspection, Workspace } from '../../sandbox/sandbox.ts';
import { workspacePath } from '../../sandbox/workspace-path.ts';
import { unlessAborted } from '../../system/unless-aborted.ts';

export interface Reach {
  workspace: Workspace;
  signal: AbortSignal;
  /** A kit is installed only where this can show the wait. */
  showOutput?(latest: string): void;
}

/** The work takes a kit, and may not wait for one. */
export class NoKit extends Problem {}

/** Shared by all tasks, as the machine's memory is. A program's time limit starts with its turn. */
interface Lane {
  inTurn: LimitFunction;
  limitSecs: number;
}

interface Program {
  argv: string[];
  input?: Uint8Array;
  /** Where it comes from, if the sandbox lacks it. */
  kit?: Kit;
  lane?: Lane;
}

const MEMORY_MB = 2048;
const MAX_OUTPUT_MB = 16;
const REFUSED = 3;
const NOT_INSTALLED = 127;

/** The sandbox may have a lower cap. */
const CAPPED = `ulimit -d ${MEMORY_MB * 1024} 2>/dev/null; OPENBLAS_NUM_THREADS=1 exec "$@"`;

const QUICK: Lane = { inTurn: pLimit(2), limitSecs: 60 };

/** Runs a short program on the file at `path`, with no network. */
export function inspectFile(path: string, argv: string[], reach: Reach, input?: Uint8Array, lane = QUICK) {
  const { workspace, signal } = reach;

  async function inspect(): Promise<Inspection> {
    signal.throwIfAborted();
    const deadline = AbortSignal.timeout(lane.limitSecs * 1000);
    const options = { signal: AbortSignal.any([signal, deadline]), maxBytes: MAX_OUTPUT_MB * 2 ** 20, input };
    return workspace.inspect(argv, options).catch((error: unknown) => {
      if (signal.aborted || !deadline.aborted) throw error;
      throw new Problem(`Cannot read ${path}: it takes longer than ${lane.limitSecs} s.`);
    });
  }
  return unlessAborted(signal, () => lane.inTurn(inspect));
}

/** Throws, with the cause, unless there is such a file in the workspace and it has content. */
export async function requireContent(path: string, workspace: Workspace): Promise<void> {
  for await (const _ of workspace.read(path)) return;
  throw new Problem(`${path} is empty.`);
}

export function lastComplaint({ stderr }: Inspection): string {
  return stderr.trim().split('\n').at(-1) ?? '';
}

/** As `inspectFile`, for a program that may have to be installed first. */
export async function inspectWith(
  { argv, input, kit, lane }: Program,
  path: string,
  reach: Reach,
): Promise<Inspection> {
  const inspect = () => inspectFile(path, ['sh', '-c', CAPPED, 'sh', ...argv], reach, input, lane);
  const first = await inspect();
  if (first.exitCode !== NOT_INSTALLED || !kit) return first;

  const { workspace, signal, showOutput } = reach;
  if (!showOutput) throw new NoKit(`Reading ${path} takes the ${kit} kit, which is not installed yet.`);
  await workspace.provide(kit, { signal, onProgress: showOutput });
  return inspect();
}

/** What a reader prints for a file. One that refuses it exits with 3, after a line with the cause. */
export async function runReader(reader: Program, path: string, reach: Reach, args: string[]): Promise<string> {
  const inspection = await inspectWith(
    { ...reader, argv: [...reader.argv, workspacePath(path, reach.workspace), ...args] },
    path,
    reach,
  );
  if (inspection.truncated)
    return `${inspection.stdout}…\n[It is cut after ${MAX_OUTPUT_MB} MB. A command can read the rest.]`;
  if (inspection.exitCode === 0) return inspection.stdout;

  const crash = /memory|alloc/i.test(inspection.stderr) ? 'it takes too much memory' : 'its reader crashed';
  throw new Problem(`Cannot read ${path}: ${inspection.exitCode === REFUSED ? lastComplaint(inspection) : crash}.`);
}

type NodeReader = 'html' | 'image' | 'mail' | 'rtf';

export const sourceOf = (reader: NodeReader) => readFile(createRequire(import.meta.url).resolve(`#readers/${reader}`));

/** The programs in readers/ need no kit. The sandbox sees none of Holdfast's files, so they come through standard input. */
export async function readInNode(reader: NodeReader, path: string, reach: Reach, ...args: string[]) {
  const argv = ['node', `--max-old-space-size=${MEMORY_MB / 2}`, '--input-type=module', '-'];
  return runReader({ argv, input: await sourceOf(reader) }, path, reach, args);
}
