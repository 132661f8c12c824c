/** What /proc says of processes. Its files are in memory, so they are read synchronously. */
import { readdirSync, readFileSync } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { textIfReadable, unless } from './errno.ts';
import { commandLineOf, listProcesses, residentKbOf } from './ps.ts';

const HAS_PROC = process.platform === 'linux';

export interface ProcessFacts {
  pid: number;
  parent: number;
  session: number;
  threads: number;
  /** Tells a process from a later one with the same pid. */
  startedAt: string;
}

/** What some processes hold. Memory leaves out the pages of files. */
export interface Load {
  threads: number;
  kb: number;
}

/** False for a zombie, which has no command line, and for a stranger that was given the same pid. */
export function runsWithArgument(pid: number, argument: string): boolean {
  if (!HAS_PROC) return commandLineOf(pid).includes(` ${argument} `);
  return read(pid, 'cmdline').split('\0').includes(argument);
}

export function allProcesses(): ProcessFacts[] {
  if (!HAS_PROC) return listProcesses();
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => factsOf(Number(name)) ?? []);
}

let nextScan: Promise<ProcessFacts[]> | undefined;

/** As they are a moment from now. Those who ask at once, as the kills of one stop do, share the reading. */
export function allProcessesSoon(): Promise<ProcessFacts[]> {
  nextScan ??= nextTurn().then(() => {
    nextScan = undefined;
    return allProcesses();
  });
  return nextScan;
}

/** Gives the members of a session and all their descendants, also those that have left it. */
export function sessionTrees(processes: ProcessFacts[]): (session: number) => ProcessFacts[] {
  const children = Map.groupBy(processes, ({ parent }) => parent);
  const members = Map.groupBy(processes, ({ session }) => session);
  return (session) => {
    const tree = new Set(members.get(session));
    for (const { pid } of tree) {
      for (const child of children.get(pid) ?? []) tree.add(child);
    }
    return [...tree];
  };
}

/** Resolves once the session's tree is gone. */
export async function killSession(session: number, processes: ProcessFacts[]): Promise<void> {
  let living = sessionTrees(processes)(session);
  kill(-session);
  while (living.length > 0) {
    for (const { pid } of living) kill(pid);
    await sleep(5);
    living = living.filter(({ pid, startedAt }) => factsOf(pid)?.startedAt === startedAt);
  }
}

/** Quick to read, but a page that processes share is counted for each of them. */
export function residentKb(pid: number): number {
  if (!HAS_PROC) return residentKbOf(pid);
  return sumKb(read(pid, 'status'), /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm);
}

/** Shared pages are split among their users. The kernel walks the process's page tables for this. */
export function proportionalKb(pid: number): number {
  return sumKb(read(pid, 'smaps_rollup'), /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm) || residentKb(pid);
}

/** That of all the machine's processes, from two small files. Undefined where the kernel does not say. */
export function machineLoad(): Load | undefined {
  const threads = Number(/\/(\d+)/.exec(textIfReadable('/proc/loadavg') ?? '')?.[1]);
  if (!threads) return undefined;
  const memory = textIfReadable('/proc/meminfo') ?? '';
  const kb = sumKb(memory, /^(?:AnonPages|Shmem|SwapTotal):\s+(\d+)/gm) - sumKb(memory, /^SwapFree:\s+(\d+)/gm);
  return { threads, kb };
}

export function kill(pid: number): void {
  unless(['ESRCH'], () => process.kill(pid, 'SIGKILL'));
}

function factsOf(pid: number): ProcessFacts | undefined {
  if (!HAS_PROC) return listProcesses().find((facts) => facts.pid === pid);
  const stat = read(pid, 'stat');
  // The fields of proc_pid_stat(5) from the third on. The second is a name, which may hold anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, , session] = fields;
  const threads = Number(fields[17]);
  const startedAt = fields[19];
  const ended = (state === 'Z' || state === 'X') && threads <= 1;
  if (!startedAt || ended) return undefined;
  return { pid, parent: Number(parent), session: Number(session), threads, startedAt };
}

function sumKb(text: string, lines: RegExp): number {
  return text.matchAll(lines).reduce((sum, [, kb]) => sum + Number(kb), 0);
}

function read(pid: number, file: string): string {
  return unless(['ENOENT', 'ESRCH', 'EACCES', 'EPERM'], () => readFileSync(`/proc/${pid}/${file}`, 'utf8')) ?? '';
}
