import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { createClient } from '../../src/client/client.ts';
import { recordedAddress } from '../../src/temporal/embedded.ts';
import { copyBlankPostgres } from './blank-postgres.ts';
import { freePort } from './ports.ts';
import { processesOf, signal } from './processes.ts';
import { bareEnvironment, nodeArguments } from './program.ts';
import { until } from './wait.ts';

export type Service = ReturnType<typeof prepareService>;

/** The built program with a home folder of its own, run as real processes. `settings` go into that folder's .env. */
export function prepareService(settings: Record<string, unknown>, environment = {}, parent = tmpdir()) {
  const home = mkdtempSync(join(parent, 'holdfast-home-'));
  // No test downloads a model, or uses one that happens to be here, unless it asks to.
  const env = { ...bareEnvironment(), HOLDFAST_HOME: home, HOLDFAST_PORT: '0', LOCAL_MODELS: 'false', ...environment };
  const main = nodeArguments();
  const current = {};
  let child: ChildProcess | undefined;
  const pool = new pg.Pool({
    host: join(home, 'postgres'),
    user: 'holdfast',
    database: 'postgres',
    options: '-c search_path=holdfast',
    max: 2,
    allowExitOnIdle: true,
  });
  // Tests kill Postgres. The pool then drops its connections, and makes new ones.
  pool.on('error', () => {});

  const holder = () => JSON.parse(readFileSync(join(home, 'holder.json'), 'utf8'));
  const isRunning = () => child && child.exitCode === null && child.signalCode === null;
  const processes = () => processesOf(home, isRunning() ? child.pid : undefined);
  const server = (name: string) => processes().find(({ command }) => command.startsWith(`${name} `));

  const service = {
    home,
    /** All that the service has printed, over all its starts. */
    log: '',
    processes,
    /** Goes before the service's command line, and must exec it. */
    before: [] as string[],
    get pid() {
      return child.pid;
    },
    get api() {
      return holder().api;
    },
    client: createClient(() => holder().api),
    pidOf: (name: 'postgres' | 'temporal') => server(name)?.pid,
    temporalAddress: () => recordedAddress(home),

    configure(changes: Record<string, unknown>) {
      const lines = Object.entries(Object.assign(current, changes)).map(([name, value]) => `${name}=${value ?? ''}\n`);
      writeFileSync(join(home, '.env'), lines.join(''));
    },

    /** On a free port, unless a browser is waiting at one. */
    async start(port?: string) {
      if (!current.DATABASE_URL) copyBlankPostgres(home);
      const [program, ...args] = [...service.before, process.execPath, ...main];
      const HOLDFAST_PORT = env.HOLDFAST_PORT === '0' ? `${await freePort()}` : env.HOLDFAST_PORT;
      child = spawn(program, [...args, 'serve', ...(port ? ['--port', port] : [])], {
        env: { ...env, HOLDFAST_PORT },
        detached: true,
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      child.stderr.setEncoding('utf8').on('data', (text) => {
        service.log += text;
      });
      await until('the service listens', () => !isRunning() || (holder().pid === child.pid && holder().api));
      if (!isRunning()) throw new Error(`The service did not start:\n${service.log}`);
    },

    /** A clean stop. Returns the exit code. */
    async stop() {
      child.kill('SIGTERM');
      return (await once(child, 'exit'))[0];
    },

    /** SIGKILL for the service alone. Its servers and commands live on. */
    async kill() {
      signal(-child.pid, 'SIGKILL');
      await once(child, 'exit');
    },

    /** SIGKILL for everything at once. */
    async cutPower(whileFrozen = () => {}) {
      const exited = isRunning() && once(child, 'exit');
      // Stopped first, so that none sees another die and reports it.
      for (const { pid } of processes()) signal(pid, 'SIGSTOP');
      whileFrozen();
      await until('its processes are gone', () => processes().map(({ pid }) => signal(pid, 'SIGKILL')).length === 0);
      await exited;
    },

    /** Runs another command of the program on the same home. */
    command: (...args: string[]) => service.commandIn(process.cwd(), ...args),

    commandIn(cwd: string, ...args: string[]) {
      const { promise, resolve } = Promise.withResolvers<{ code: number; stdout: string; stderr: string }>();
      const running = execFile(process.execPath, [...main, ...args], { env, cwd }, (_, stdout, stderr) =>
        resolve({ code: running.exitCode, stdout, stderr }),
      );
      return Object.assign(promise, { process: running });
    },

    async sql(text: string, ...values: unknown[]) {
      return (await pool.query(text, values)).rows;
    },

    async health() {
      return (await fetch(`${service.api.url}/health`)).json();
    },

    /** A workspace file's text, or undefined. */
    readFile(chatId: string, path: string) {
      const file = join(home, 'workspaces', chatId, path);
      return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
    },

    async dispose() {
      await service.cutPower();
      rmSync(home, { recursive: true, force: true });
    },
  };
  service.configure(settings);
  return service;
}
