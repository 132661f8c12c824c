import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { endProcesses } from '../system/processes.ts';
import { socketFolder } from '../system/socket-folder.ts';
import { type ServerLogger, supervise } from '../system/supervise.ts';

interface EmbeddedTemporal {
  /** `host:port` of the gRPC front end. */
  address: string;
  /** Where the UI is served, under the path `/temporal`. */
  ui: { socketPath: string };
  /** Calls `listener` whenever the server has come back. It may have dropped an activity, or lost its whole database. */
  onReturn(listener: () => void): void;
  stop(): Promise<void>;
}

/** The pin in environment.yml. The server never migrates its file, so another version needs a new one. */
export const CLI_VERSION = '1.7.0';
/** What made the files that have no record beside them. */
const UNRECORDED_VERSION = '1.7.0';

const GATE = join(import.meta.dirname, 'gate.py');
/** How the server's command line begins, as the gate starts it directly or by way of its loader. */
const PROGRAMS = ['temporal', 'temporal ./cli'];
const HOST = '127.0.0.1';
const DATABASE_FILE = 'temporal.db';
const HTTP_SOCKET = 'http.sock';
const UI_SOCKET = 'ui.sock';
const UI_PATH = '/temporal';
const NAMESPACE_PATH = '/api/v1/namespaces/default';
const RETENTION_DAYS = 30;

const DYNAMIC_CONFIG = {
  // By default each hop through a queue waits up to 50 ms, and a step has four.
  'history.transferProcessorMaxPollRPS': 1000,
  // Listing a workflow costs more than a step. This way, one that is over at once is written once and not three times.
  'history.visibilityProcessorMaxPollRPS': 2,
  // By default no timer fires, and no workflow id is used again, in less than a second.
  'history.timerProcessorMaxTimeShift': '50ms',
  'history.workflowIdReuseMinimalInterval': '0s',
  'system.enableActivityEagerExecution': true,
  // One process gains nothing from the default four.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // By default it keeps 128,000 workflows in memory, also those that have ended.
  'history.hostLevelCacheMaxSize': 500,
  // By default the first of these grows to 256 MB, and the second, which serves replication, to 8.
  'history.eventsHostLevelCacheMaxSizeBytes': 2 ** 19,
  'history.xdcCacheMaxSizeBytes': 2 ** 16,
  // So that an operator can shorten the retention at will, and see it take effect.
  'system.namespaceMinRetentionLocal': '1s',
  'history.retentionTimerJitterDuration': '1s',
  // Each worker holds a place in that cache while it waits for SQLite, and by default each queue has 512.
  'history.transferProcessorSchedulerWorkerCount': 32,
  'history.timerProcessorSchedulerWorkerCount': 32,
  'history.visibilityProcessorSchedulerWorkerCount': 32,
  // The check reports to Temporal's makers.
  'frontend.enableServerVersionCheck': false,
};

/**
 * Runs Temporal and its UI on `<home>/temporal/temporal.db`, and resolves once it serves the namespace `default`.
 * gate.py keeps the machine's other users from both.
 * The caller must hold the home's lock: any server found on that folder is taken for a leftover, and ended.
 */
export async function startTemporal({ home, log }: { home: string; log: ServerLogger }): Promise<EmbeddedTemporal> {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const realHome = realpathSync(home);
  const folder = join(realHome, 'temporal');
  const database = join(folder, DATABASE_FILE);
  // The server sets up only a file that does not exist, and never recovers from one whose set-up was cut off.
  const unfinished = join(folder, 'unfinished');
  const record = join(folder, 'version');
  const madeBy = () => (existsSync(record) ? readFileSync(record, 'utf8') : UNRECORDED_VERSION);
  // This file of CLI settings need not exist; its path marks the process as this home's.
  const args = ['server', 'start-dev', '--env-file', join(folder, 'cli.yaml')];

  const sockets = socketFolder(folder, HTTP_SOCKET);
  const httpSocket = join(sockets.path, HTTP_SOCKET);
  let ports = await freePorts();
  let portsArePromised = false;
  let starts = 0;
  const listeners: (() => void)[] = [];

  const server = await supervise(
    {
      name: 'Temporal',
      logFile: join(realHome, 'logs', 'temporal.log'),
      cwd: folder,
      // HOME keeps the CLI from the user's own configuration. Its one connection to SQLite takes requests in turn, so
      // more threads would mostly wake each other.
      env: { HOME: folder, GOMAXPROCS: '1' },
      // All that it has confirmed is on disk, so an orderly end would only add a second or more of waiting.
      stopSignal: 'SIGKILL',
      async clear() {
        for (const program of PROGRAMS) await endProcesses(`${program} ${args.join(' ')} --`, 'SIGKILL');
      },
      async prepare() {
        // The start before may have failed because another program took a port.
        if (starts++ > 0 && !portsArePromised) ports = await freePorts();
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        if (!existsSync(database) || existsSync(unfinished) || madeBy() !== CLI_VERSION) {
          writeFileSync(unfinished, '', { flush: true });
          for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(database + suffix, { force: true });
          writeFileSync(record, CLI_VERSION, { flush: true });
        }
        writeFileSync(join(folder, 'address'), `${HOST}:${ports.grpc}`);
        const gated = [ports.grpc, ports.http, ports.ui].map(String);
        return ['python3', '-IS', GATE, ...gated, 'temporal', ...args, ...flags(ports)];
      },
      async serves() {
        const config = { workflowExecutionRetentionTtl: `${RETENTION_DAYS * 86_400}s` };
        const isUp = existsSync(unfinished)
          ? await answers(httpSocket, 'POST', `${NAMESPACE_PATH}/update`, { config })
          : await answers(httpSocket, 'GET', NAMESPACE_PATH);
        if (!isUp) return false;
        rmSync(unfinished, { force: true });
        for (const listener of listeners) listener();
        return true;
      },
    },
    log,
  ).catch((error: unknown) => {
    sockets.remove();
    throw error;
  });
  portsArePromised = true;
  const address = `${HOST}:${ports.grpc}`;
  const exposure = exposureOf(home);
  if (exposure) log.warn(exposure);
  return {
    address,
    ui: { socketPath: join(sockets.path, UI_SOCKET) },
    onReturn: (listener) => void listeners.push(listener),
    stop: () => server.stop().finally(sockets.remove),
  };
}

/** Why other users could reach this home's server when it last started, if they could. */
export function exposureOf(home: string): string | undefined {
  const record = join(home, 'temporal', 'exposed');
  if (!existsSync(record)) return undefined;
  const cause = readFileSync(record, 'utf8');
  return `Other users of this machine can reach Temporal's ports, as it has no network of its own (${cause}).`;
}

/** `host:port` of the server that this home's service started. */
export function recordedAddress(home: string): string {
  return readFileSync(join(home, 'temporal', 'address'), 'utf8');
}

type Ports = Record<'grpc' | 'http' | 'ui', number>;

function flags(ports: Ports): string[] {
  return [
    // Relative, because the server puts it into a URL unescaped, where a # or ? in the home's path would cut it short.
    `--db-filename=${DATABASE_FILE}`,
    `--ip=${HOST}`,
    `--port=${ports.grpc}`,
    `--http-port=${ports.http}`,
    `--ui-port=${ports.ui}`,
    `--ui-public-path=${UI_PATH}`,
    `--ui-codec-endpoint=${UI_PATH}/codec`,
    '--sqlite-pragma=journal_mode=WAL',
    '--sqlite-pragma=synchronous=FULL',
    '--sqlite-pragma=temp_store=MEMORY',
    ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
  ];
}

async function freePorts(): Promise<Ports> {
  // All three are open at once before any closes, so they differ.
  const [grpc, http, ui] = await Promise.all([listen(), listen(), listen()]);
  await Promise.all([grpc.close(), http.close(), ui.close()]);
  return { grpc: grpc.port, http: http.port, ui: ui.port };
}

async function listen() {
  const listener = createServer().listen(0, HOST);
  await once(listener, 'listening');
  return { port: (listener.address() as AddressInfo).port, close: () => once(listener.close(), 'close') };
}

/** Whether the server's HTTP API grants a request. It takes milliseconds; the CLI and the SDK take hundreds to load. */
function answers(socketPath: string, method: string, path: string, body?: object): Promise<boolean> {
  return new Promise((resolve) => {
    request({ socketPath, method, path, agent: false, signal: AbortSignal.timeout(5000) })
      .on('response', (response) => resolve(response.resume().statusCode === 200))
      .on('error', () => resolve(false))
      .end(JSON.stringify(body));
  });
}
