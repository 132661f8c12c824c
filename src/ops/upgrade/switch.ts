// The new version is tried while nothing comes in and no task moves. So going back loses nothing and repeats nothing.

import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { messageOf, Problem } from '../../contracts/problem.ts';
import type { Upgrade } from '../../contracts/upgrades.ts';
import { LISTENER_NAME } from '../../store/announcements.ts';
import { appliedMigrations } from '../../store/migrate.ts';
import { scratchIn } from '../../system/scratch.ts';
import { backupName, backupsIn, DUMP, isBackupName, unpackBackup, writeBackup } from '../backup/archive.ts';
import { type Database, loadDump } from '../backup/dump.ts';
import type { Plan } from './index.ts';
import { recordUpgrade } from './record.ts';

const BACKUP_PREFIX = 'before-upgrade';
const BACKUPS_KEPT = 3;

interface SwitchParts {
  home: string;
  /** The database is let go afterwards, since the new version may run its own server on it. */
  withDatabase<Result>(use: (database: Database) => Promise<Result>): Promise<Result>;
  /** Starts the version that is on disk, and rejects with the cause unless it is healthy. */
  tryInstalled(): Promise<unknown>;
  mask(text: string): string;
  say(progress: string): void;
}

/** Undefined for an install that has never run. Workspaces are left out, as no upgrade touches them. */
async function backUp(database: Database, home: string, version: string): Promise<string | undefined> {
  if ((await appliedMigrations(database.db)).length === 0) return undefined;
  const others = await sql`
    select from pg_stat_activity where datname = current_database() and application_name = ${LISTENER_NAME}
  `.execute(database.db);
  if (others.rows.length > 0) throw new Problem('Other Holdfast processes use this database. Stop them first.');

  const folder = backupsIn(home);
  const file = join(folder, backupName(BACKUP_PREFIX));
  await writeBackup(database, { home, file, version, workspaces: false });
  const made = readdirSync(folder).filter((name) => isBackupName(BACKUP_PREFIX, name));
  for (const name of made.sort().slice(0, -BACKUPS_KEPT)) rmSync(join(folder, name));
  return file;
}

async function undoMigrations({ db, connection }: Database, home: string, backup: string): Promise<void> {
  await using scratch = await scratchIn(home);
  const { migrations } = await unpackBackup(backup, scratch.path);
  if ((await appliedMigrations(db)).length !== migrations.length) await loadDump(connection, join(scratch.path, DUMP));
}

async function attempt(plan: Plan, { home, withDatabase, tryInstalled, say }: SwitchParts): Promise<string> {
  const { from, to } = plan;
  say('Backing up.');
  const backup = await withDatabase((database) => backUp(database, home, from));
  say(`Building and trying ${to}.`);
  await plan.switchTo();
  try {
    await tryInstalled();
    return `Upgraded from ${from} to ${to}.`;
  } catch (cause) {
    say(`Going back to ${from}.`);
    try {
      await plan.goBack();
      if (backup) await withDatabase((database) => undoMigrations(database, home, backup));
    } catch (error) {
      throw new Problem(`${to} was not healthy, and going back failed: ${messageOf(error)}\nThe backup is ${backup}.`);
    }
    throw new Problem(`${to} was not healthy, so Holdfast went back to ${from}.\n${messageOf(cause)}`);
  }
}

/** The caller holds the home, and no service runs on it. */
export async function switchVersion(plan: Plan, parts: SwitchParts): Promise<Upgrade> {
  const outcome = await attempt(plan, parts).then(
    (report) => ({ state: 'done', report }) as const,
    (error: unknown) => ({ state: 'failed', report: parts.mask(`Not upgraded. ${messageOf(error)}`) }) as const,
  );
  return recordUpgrade(parts.home, { id: plan.id, ...outcome });
}
