import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client, Connection } from '@temporalio/client';
import { expect, onTestFinished, test } from 'vitest';
import {
  isAlive,
  isRoot,
  newHome,
  pidsUnder,
  recordingLog,
  startAsOrdinaryUser,
  startElsewhere,
} from '../../tests/harness/servers.ts';
import { listProcesses } from '../system/processes.ts';
import { CLI_VERSION, exposureOf, startTemporal } from './embedded.ts';

const NOBODY = 65_534;
const MODULE = new URL('./embedded.ts', import.meta.url).href;

async function start(home, log = recordingLog()) {
  const server = await startTemporal({ home, log });
  onTestFinished(() => server.stop());
  return server;
}

async function withClient({ address }, use) {
  const connection = await Connection.connect({ address });
  try {
    return await use(new Client({ connection }));
  } finally {
    await connection.close();
  }
}

const open = (server, workflowId) =>
  withClient(server, (client) => client.workflow.start('task', { workflowId, taskQueue: 'tasks' }));

const status = (server, workflowId) =>
  withClient(server, (client) => client.workflow.getHandle(workflowId).describe()).then(
    (workflow) => workflow.status.name,
    (error) => error.name,
  );

const retentionDays = (server) =>
  withClient(server, async (client) => {
    const { config } = await client.workflowService.describeNamespace({ namespace: 'default' });
    return Number(config.workflowExecutionRetentionTtl.seconds) / 86_400;
  });

const uiPage = async ({ ui }) => text((await once(get({ ...ui, path: '/temporal/' }), 'response'))[0]);

async function killAndAwaitReturn(home, log) {
  for (const pid of pidsUnder(home)) process.kill(pid, 'SIGKILL');
  await expect.poll(() => log.lines).toContain('info: Temporal is running again.');
}

test('a history is deleted once the retention that an operator has set is over', async () => {
  const home = newHome();
  const first = await start(home);
  const shorten = ['operator', 'namespace', 'update', '--namespace=default', '--retention=1s'];
  execFileSync('temporal', [...shorten, `--address=${first.address}`]);
  await first.stop();

  const server = await start(home);
  await open(server, 'ended');
  await open(server, 'running');
  await withClient(server, (client) => client.workflow.getHandle('ended').terminate());

  await expect.poll(() => status(server, 'ended')).toBe('WorkflowNotFoundError');
  expect(await status(server, 'running')).toBe('RUNNING');
});

test('it keeps histories for 30 days and serves its UI; a stop leaves only the data', async () => {
  const home = newHome();
  const server = await start(home);
  await open(server, 'kept');
  expect(await retentionDays(server)).toBe(30);
  expect(await uiPage(server)).toContain('/temporal/_app/');
  expect(pidsUnder(home)).toHaveLength(2);

  await server.stop();
  expect(pidsUnder(home)).toEqual([]);
  expect(await status(await start(home), 'kept')).toBe('RUNNING');
});

test('after kill -9 it comes back at the same addresses, with its workflows', async () => {
  const home = newHome();
  const log = recordingLog();
  const server = await start(home, log);
  await open(server, 'kept');
  await killAndAwaitReturn(home, log);
  expect(await status(server, 'kept')).toBe('RUNNING');
  expect(await uiPage(server)).toContain('/temporal/_app/');
});

test('when its file was deleted it comes back with a new one', async () => {
  const home = newHome();
  const log = recordingLog();
  const server = await start(home, log);
  await open(server, 'lost');
  let returns = 0;
  server.onReturn(() => returns++);
  rmSync(join(home, 'temporal/temporal.db'));
  await killAndAwaitReturn(home, log);
  expect(returns).toBe(1);
  expect(await status(server, 'lost')).toBe('WorkflowNotFoundError');
  await open(server, 'new');
  expect(await status(server, 'new')).toBe('RUNNING');
  expect(await retentionDays(server)).toBe(30);
});

test('a file that another version made is started anew, once', async () => {
  const pins = readFileSync(new URL('../../environment.yml', import.meta.url), 'utf8');
  expect(pins).toContain(`temporalio-cli=${CLI_VERSION}\n`);
  const home = newHome();
  const older = await start(home);
  await open(older, 'old');
  await older.stop();
  writeFileSync(join(home, 'temporal/version'), '1.6.0');

  const newer = await start(home);
  expect(await status(newer, 'old')).toBe('WorkflowNotFoundError');
  await open(newer, 'kept');
  await newer.stop();
  expect(await status(await start(home), 'kept')).toBe('RUNNING');
});

test("a killed run's server is replaced", async () => {
  const home = newHome();
  const service = startElsewhere(MODULE, 'startTemporal', home);
  await open(await service.started(), 'kept');
  const leftovers = pidsUnder(home);
  await service.crash();

  expect(await status(await start(home), 'kept')).toBe('RUNNING');
  expect(leftovers.map(isAlive)).toEqual([false, false]);
});

test('a first start that was killed leaves nothing half-made', async () => {
  const home = newHome();
  const service = startElsewhere(MODULE, 'startTemporal', home);
  await expect.poll(() => existsSync(join(home, 'temporal/temporal.db')), { interval: 1 }).toBe(true);
  const servers = pidsUnder(home);
  await service.crash();
  for (const pid of servers.filter(isAlive)) process.kill(pid, 'SIGKILL');

  expect(await retentionDays(await start(home))).toBe(30);
});

test('homes run side by side, also one with an odd path', async () => {
  const oddHome = join(newHome(), `it's, "Ünï" 100%25 #1?`, 'long'.repeat(20));
  const [plain, odd] = await Promise.all([start(newHome()), start(oddHome)]);
  await open(odd, 'odd');
  expect(await status(plain, 'odd')).toBe('WorkflowNotFoundError');
  await plain.stop();
  expect(await status(odd, 'odd')).toBe('RUNNING');
  expect(existsSync(join(oddHome, 'temporal/temporal.db'))).toBe(true);
});

test("a damaged file is kept, and the start fails with Temporal's own reason", async () => {
  const home = newHome();
  mkdirSync(join(home, 'temporal'));
  writeFileSync(join(home, 'temporal/temporal.db'), 'Not SQLite. '.repeat(100));
  await expect(start(home)).rejects.toThrow(/^Temporal did not start.*file is not a database/s);
  expect(existsSync(join(home, 'temporal/temporal.db'))).toBe(true);
});

/** Whether a process of that user gets any answer from a server there. */
function greets(address, uid) {
  const script = `exec 3<>/dev/tcp/${address.replace(':', '/')} && printf 'GET / HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && head -c 1 <&3`;
  return spawnSync('/bin/bash', ['-c', script], { uid, gid: uid, cwd: '/' }).stdout.length > 0;
}

test.runIf(isRoot)('another user reaches none of the ports that it listens on', async () => {
  const home = newHome();
  const { address } = await start(home);
  const pids = pidsUnder(home);
  const listening = execFileSync('ss', ['-Hltnp'], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => pids.some((pid) => line.includes(`pid=${pid},`)))
    .map((line) => line.split(/\s+/)[3]);
  expect(listening).toEqual([address]);
  expect(greets(address, 0)).toBe(true);
  expect(greets(address, NOBODY)).toBe(false);
});

test('it is started again if its gate dies', async () => {
  const home = newHome();
  const log = recordingLog();
  const server = await start(home, log);
  await open(server, 'kept');
  process.kill(
    listProcesses().find(({ command }) => command.includes('gate.py') && command.includes(home)).pid,
    'SIGKILL',
  );
  await expect.poll(() => log.lines).toContain('info: Temporal is running again.');
  expect(await status(server, 'kept')).toBe('RUNNING');
  expect(pidsUnder(home)).toHaveLength(2);
});

test.runIf(isRoot)('where namespaces are forbidden it runs, and says who can reach it', async () => {
  const home = newHome();
  const confined = [
    'bwrap',
    '--dev-bind',
    '/',
    '/',
    '--unshare-user',
    '--disable-userns',
    '--cap-drop',
    'ALL',
    process.execPath,
  ];
  const service = startElsewhere(MODULE, 'startTemporal', home, confined);
  const server = await service.started();
  expect(await retentionDays(server)).toBe(30);
  expect(await uiPage(server)).toContain('/temporal/_app/');
  expect(exposureOf(home)).toMatch(/^Other users of this machine can reach Temporal's ports.*unshare/);
  await service.stop();

  await start(home);
  expect(exposureOf(home)).toBeUndefined();
});

test.runIf(isRoot)('it runs for an ordinary user too, and for no other', async () => {
  const home = newHome();
  const service = startAsOrdinaryUser('src/temporal/embedded.ts', 'startTemporal', home);
  const { address } = await service.started();
  expect(greets(address, NOBODY)).toBe(true);
  expect(greets(address, NOBODY - 1)).toBe(false);
  expect(await service.stop()).toBe(0);
  expect(pidsUnder(home)).toEqual([]);
});
