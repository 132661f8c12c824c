/** A real sandbox in this process, on a home folder of its own. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { open } from './open.ts';

export function temporaryHome() {
  const home = mkdtempSync(join(tmpdir(), 'holdfast-sandbox-'));
  onTestFinished(() => {
    killAll(processesOf(home));
    execFileSync('rm', ['-rf', home]);
  });
  return home;
}

export function localSandbox(settings = {}, home = temporaryHome(), workspaceId = crypto.randomUUID()) {
  const opened = open(home, settings, workspaceId);
  onTestFinished(() => opened.sandbox.close());
  return { ...opened, home, workspaceId, files: join(home, 'workspaces', workspaceId) };
}

/** Has the system refuse to make any sandbox's folders, as on a full disk, until the result is called. */
export function obstructSandboxes(home) {
  const jobs = join(home, 'jobs');
  mkdirSync(jobs, { recursive: true });
  renameSync(jobs, `${jobs}.away`);
  writeFileSync(jobs, '');
  return () => {
    rmSync(jobs);
    renameSync(`${jobs}.away`, jobs);
  };
}

/** The living processes that name a path under `home`, and their descendants. */
export function processesOf(home) {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(describeProcess);
  const found = new Set(all.filter(({ command }) => command.includes(`${home}/`)));
  for (const { pid } of found) {
    for (const child of all.filter(({ parent }) => parent === pid)) found.add(child);
  }
  return [...found].filter(({ command }) => command !== '');
}

export const withoutHelpers = (processes) =>
  processes.filter(({ command }) => !/(spawner|starter|supervisor)\.py|holdfast-network/.test(command));

export const stillRunning = (processes) =>
  processes.flatMap(({ pid }) => describeProcess(pid)).filter(({ command }) => command);

export function killAll(processes) {
  for (const { pid } of processes) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

function describeProcess(pid) {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const field = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)?.[1]);
    const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
    return [{ pid: Number(pid), parent: field('PPid'), uid: field('Uid'), command }];
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
    return [];
  }
}
