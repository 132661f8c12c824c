import {
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { DUMP, unpackBackup } from '../../src/ops/backup/archive.ts';
import { startDailyBackups } from '../../src/ops/backup/daily.ts';
import { switchVersion } from '../../src/ops/upgrade/switch.ts';
import { recordingLog } from '../harness/servers.ts';
import { useCore } from './core.ts';

const core = useCore();
const [MB, GB] = [2 ** 20, 2 ** 30];
const told = [];
const inBackups = (name = '') => join(core.home, 'backups', name);
const backups = () => readdirSync(inBackups()).filter((name) => name !== '.lock');
const scratches = () => readdirSync(core.home).filter((name) => name.startsWith('.scratch'));
const NEW = expect.stringMatching(/^daily-2\d{3}-.*Z\.tar\.gz$/);

beforeEach(async () => {
  told.length = 0;
  rmSync(inBackups(), { recursive: true, force: true });
  mkdirSync(inBackups());
  await core.sql('delete from receipts');
  await core.sql(`update people set created_at = now() - interval '2 hours'`);
});

function older(days: number, sizeBytes = 0) {
  const name = `daily-1999-01-${31 - days}T000000Z.tar.gz`;
  writeFileSync(inBackups(name), Buffer.alloc(sizeBytes));
  const at = new Date(Date.now() - days * 24 * 3_600_000);
  utimesSync(inBackups(name), at, at);
  return name;
}

function database() {
  const connection = { host: join(core.home, 'postgres'), port: 5432, user: 'holdfast', database: 'postgres' };
  return { db: core.db, connection };
}

function start(more = {}) {
  return startDailyBackups({
    ...core,
    checkout: join(import.meta.dirname, '../..'),
    database: database(),
    freeBytes: () => 100 * GB,
    tell: async (text) => void told.push(text),
    log: recordingLog(),
    ...more,
  });
}

/** A service's life, for as long as its backup takes. */
async function runs(more = {}) {
  await using daily = start(more);
  await expect.poll(daily.keepUp).toBe(false);
}

/** Until the test ends, tar writes a little and then hangs. */
function stallTar() {
  const folder = mkdtempDisposableSync(`${core.home}-bin`);
  writeFileSync(join(folder.path, 'tar'), '#!/bin/sh\necho half >"$2"; exec sleep 600\n', { mode: 0o755 });
  vi.stubEnv('PATH', `${folder.path}:${process.env.PATH}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    folder.remove();
  });
}
const isWriting = () => backups().some((name) => name.endsWith('.part'));

test("one is taken a day, by one process, and three are kept beside the operator's own", async () => {
  const kept = [older(1), older(2), older(3)].slice(0, 2).reverse();
  writeFileSync(inBackups('daily-mine.tar.gz'), '');
  writeFileSync(join(core.home, 'SOUL.md'), 'Be kind.');
  await Promise.all([runs(), runs()]);
  await runs();

  expect([backups(), told]).toEqual([[...kept, NEW, 'daily-mine.tar.gz'], []]);
  using unpacked = mkdtempDisposableSync(`${core.home}-unpacked`);
  await unpackBackup(inBackups(backups()[2]), unpacked.path);
  expect(readFileSync(join(unpacked.path, 'SOUL.md'), 'utf8')).toBe('Be kind.');
  expect(readFileSync(join(unpacked.path, DUMP), 'utf8')).toContain(core.owner.id);
});

test('none is taken of a new install, or with DAILY_BACKUPS=0', async () => {
  await runs({ settings: () => ({ DAILY_BACKUPS: 0 }) });
  await core.sql('update people set created_at = now()');
  await runs();
  expect(backups()).toEqual([]);
});

test('what a killed one left is deleted', async () => {
  writeFileSync(inBackups('daily-1999-01-01T000000Z.tar.gz.part'), 'half');
  mkdirSync(join(core.home, '.scratch-daily-1999-01-01T000000Z.tar.gzAbCdEf'));
  await runs();
  expect([backups(), scratches()]).toEqual([[NEW], []]);
});

test('with too little room the old ones stay, and an admin is told once', async () => {
  const kept = [older(3), older(2)];
  for (const _ of [1, 2]) await runs({ freeBytes: () => 300 * MB });
  expect(backups()).toEqual(kept);
  expect(told).toEqual([expect.stringMatching(/^The daily backup failed. The last one is .* old.*has 300.0 MB/s)]);
});

test('older ones make way if that gives it room', async () => {
  const [, newest] = [older(3, 20 * MB), older(2)];
  await runs({ freeBytes: () => (backups().length > 1 && backups()[1] === newest ? 510 : 530) * MB });
  expect([backups(), told]).toEqual([[newest, NEW], []]);
});

test('one that is filling the disk is stopped', async () => {
  stallTar();
  await runs({ freeBytes: () => (isWriting() ? 100 * MB : 100 * GB) });
  expect([backups(), scratches(), told]).toEqual([[], [], [expect.stringContaining('before it filled the disk')]]);
});

test('a stop does not wait for one, and an admin hears if that keeps happening', async () => {
  stallTar();
  for (const _ of [1, 2, 3]) {
    await using daily = start();
    expect(await daily.keepUp()).toBe(true);
    await expect.poll(isWriting).toBe(true);
  }
  expect([backups(), scratches(), told]).toEqual([[], [], []]);

  await runs();
  expect(told).toEqual([expect.stringContaining('It was begun 3 times today')]);
  await using daily = start();
  expect(await daily.keepUp()).toBe(false);
});

test("an upgrade keeps its last three backups, and the operator's own of a like name", async () => {
  const earlier = [1, 2, 3].map((day) => `before-upgrade-1999-01-0${day}T000000Z.tar.gz`);
  const own = ['before-upgrade-0.1.tar.gz', 'before-upgrade-mine.tar.gz'];
  for (const name of [...earlier, ...own]) writeFileSync(inBackups(name), '');
  writeFileSync(join(core.home, 'SOUL.md'), 'Be kind.');
  // An upgrade runs only once the service has stopped listening.
  await core.announcements.close();

  const nothing = async () => {};
  const plan = { id: 'one', from: '1.0.0', to: '1.1.0', switchTo: nothing, goBack: nothing };
  const parts = { ...core, withDatabase: (use) => use(database()), tryInstalled: nothing, say: nothing };
  expect(await switchVersion(plan, parts)).toEqual({
    id: 'one',
    state: 'done',
    report: 'Upgraded from 1.0.0 to 1.1.0.',
  });
  expect(backups()).toEqual([own[0], ...earlier.slice(1), expect.stringMatching(/^before-upgrade-2.*Z/), own[1]]);
});
