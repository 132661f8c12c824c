/** Finds or starts the process that holds a workspace's namespaces. holder.py describes the protocol. */
import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unless } from '../errno.ts';
import { runsWithArgument } from '../processes.ts';
import { Spawner } from '../spawner.ts';
import type { NetworkPlan } from './network.ts';

const SCRIPT = join(import.meta.dirname, 'holder.py');
const PATIENCE_MS = 20_000;

export interface HolderPlan extends Partial<NetworkPlan> {
  uid: number;
  gid: number;
  /** What that user must be able to reach, where the service is root. */
  folders: string[];
  /** Devices to guard from commands that have root's user id, and so own them. */
  sealed: string[];
}

export interface Holder {
  lease: number;
  /** The pid of a process in the namespaces. */
  resident: number;
  /** With `pasta` there is a door to the proxy too. */
  way: string | undefined;
  isAlive(): boolean;
}

/** Not the one that starts jobs: a holder is a copy of it, and would carry their secrets. */
export const holderSpawner = (home: string) => new Spawner(home, SCRIPT);

export async function leaseHolder(options: {
  spawner: Spawner;
  path: string;
  plan: () => HolderPlan;
  onProxied: (cause: string) => void;
}): Promise<Holder> {
  const { spawner, path, plan, onProxied } = options;
  const deadline = performance.now() + PATIENCE_MS;

  while (performance.now() < deadline) {
    const running = takeLease(path);
    if (running) return running;

    const { complaint } = await spawner.start({ argv: [path, ...toWords(plan())] });
    const started = takeLease(path);
    if (complaint && !started) throw new Error(complaint.trim());
    if (complaint) onProxied(complaint.trim());
    if (started) return started;
    await sleep(10);
  }
  throw new Error(`another process keeps ${path}.lock`);
}

function takeLease(path: string): Holder | undefined {
  // This fails unless a holder is reading at the other end.
  const lease = unless(['ENOENT', 'ENXIO'], () => openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
  if (lease === undefined) return undefined;

  const [, resident, way] = readFileSync(`${path}.lock`, 'utf8').split(' ');
  const isAlive = () => runsWithArgument(Number(resident), `holdfast-network:${path}`);
  if (!isAlive() || !unless(['EPIPE'], () => writeSync(lease, '.'))) {
    closeSync(lease);
    return undefined;
  }
  return { lease, resident: Number(resident), way, isAlive };
}

function toWords(plan: HolderPlan): string[] {
  return Object.entries(plan).flatMap(([key, values]) => [values].flat().map((value) => `${key}=${value}`));
}
