import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../client/client.ts';
import { lockHome } from '../../system/home-lock.ts';
import { CliError } from '../errors.ts';
import type { Install } from '../install.ts';
import { attend } from './attendance.ts';
import { ON_DEMAND, readHolder } from './home.ts';
import { patient } from './patient-client.ts';
import { permitSandbox } from './permit-sandbox.ts';
import { addressService, reachService } from './reach.ts';

const RETRY_MS = 100;
const SAY_AFTER_MS = 5000;
const WATCH_MS = 2000;
const LOG_LINES = 20;

export interface Connection extends AsyncDisposable {
  client: Client;
}

const logOf = (home: string) => join(home, 'logs', 'holdfast.log');

function isFree(home: string): boolean {
  using lock = lockHome(home);
  return lock !== undefined;
}

const isAlive = (child: ChildProcess | undefined) => child?.exitCode === null && child.signalCode === null;

function startService(home: string, config: string | undefined, { keepsLog = false } = {}): ChildProcess {
  mkdirSync(dirname(logOf(home)), { recursive: true });
  const log = openSync(logOf(home), keepsLog ? 'a' : 'w', 0o600);
  const program = [...process.execArgv, ...process.argv.slice(1, 2)];
  const command = ['--home', home, ON_DEMAND, ...(config ? ['--config', config] : [])];
  const child = spawn(process.execPath, [...program, ...command], {
    cwd: home,
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  closeSync(log);
  return child;
}

function failureToStart(home: string): CliError {
  const lines = readFileSync(logOf(home), 'utf8').trim().split('\n');
  const said = lines.filter((line) => !line.startsWith('{"level":')).slice(-LOG_LINES);
  return new CliError([`The service did not start. Its log is ${logOf(home)}.`, ...said].join('\n'));
}

/** Waits until the service has ended or has said that it stays, so that a script's next command finds the home settled. */
function takeLeave(service: ChildProcess): Promise<unknown> | undefined {
  if (!service.connected) return undefined;
  return new Promise((resolve) => service.once('disconnect', () => resolve(undefined)).send('leaving', () => {}));
}

/** A client of the service at HOLDFAST_URL, or of the home's, which is started if nobody runs one. */
export async function connect(install: Install): Promise<Connection> {
  const { home, flags, settings } = install;
  if (settings().HOLDFAST_URL) return { ...(await addressService(install)), async [Symbol.asyncDispose]() {} };

  const attendance = attend(home);
  if (isFree(home)) await permitSandbox(install);
  let started: ChildProcess | undefined;

  /** Only a killed service leaves its file behind, and nobody else would start that one again. */
  function revive(): void {
    const holder = readHolder(home);
    if (holder?.command !== ON_DEMAND || isAlive(started) || !isFree(home)) return;
    started = startService(home, holder.config, { keepsLog: true });
  }

  function connectionOf(client: Client): Connection {
    const { command, config = flags.config } = readHolder(home) ?? {};
    if (command === ON_DEMAND && config !== flags.config) {
      console.error(`Another terminal started the service with --config ${config}, which holds here too.`);
    }
    const watching = setInterval(revive, WATCH_MS);
    return {
      client: command === ON_DEMAND ? patient(client) : client,
      async [Symbol.asyncDispose]() {
        clearInterval(watching);
        attendance[Symbol.dispose]();
        if (started) await takeLeave(started);
      },
    };
  }

  for (let sayAtMs = Date.now() + SAY_AFTER_MS; ; ) {
    const reached = await reachService(home).catch(() => undefined);
    if (reached?.isReady) return connectionOf(reached.client);

    if (started?.exitCode || started?.signalCode) throw failureToStart(home);
    // Ours ends quietly if another process took the home first.
    if (!isAlive(started) && isFree(home)) {
      if (process.stderr.isTTY) console.error('Starting Holdfast…');
      started = startService(home, flags.config);
    } else if (!isAlive(started) && Date.now() > sayAtMs) {
      console.error(`Waiting for process ${readHolder(home)?.pid ?? '(unknown)'}, which holds ${home}.`);
      sayAtMs = Infinity;
    }
    await sleep(RETRY_MS);
  }
}

export async function useService(
  install: Install,
  use: (client: Client) => Promise<void>,
  caveat?: string,
): Promise<void> {
  await using connection = await connect(install);
  await use(connection.client);
  const isPassing = !install.settings().HOLDFAST_URL && readHolder(install.home)?.command === ON_DEMAND;
  if (caveat && isPassing) console.error(caveat);
}
