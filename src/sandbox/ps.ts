/** What processes.ts reads from /proc, for macOS, which has none. It shows no sessions, so a group stands for one. */
import { spawnSync } from 'node:child_process';

function ps(...args: string[]): string {
  return spawnSync('/bin/ps', ['-ww', ...args], { encoding: 'utf8', env: { LANG: 'en_US.UTF-8' } }).stdout;
}

export function commandLineOf(pid: number): string {
  return ps('-o', 'command=', '-p', String(pid));
}

export function residentKbOf(pid: number): number {
  return Number(ps('-o', 'rss=', '-p', String(pid)));
}

export function listProcesses() {
  const table = ps('-A', ...['pid=', 'ppid=', 'pgid=', 'stat=', 'lstart='].flatMap((column) => ['-o', column]));
  return Array.from(
    table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.+)$/gm),
    ([, pid, parent, group, startedAt = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      session: Number(group),
      threads: 1,
      startedAt,
    }),
  );
}
