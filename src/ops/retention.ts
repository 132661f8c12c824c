import { setTimeout as sleep } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import type { UpkeepSettings } from '../config/sections/upkeep.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Db } from '../store/database.ts';
import { TOOLCHAIN } from '../system/cache.ts';
import { deleteOldInstalls } from './old-installs.ts';

const DAY_MS = 24 * 3_600_000;
const FIRST_AFTER_MS = 60_000;
const EVERY_MS = 3_600_000;
const BATCH = 1000;
/** Time enough to send the message that a file was uploaded for. */
const UNUSED_FILE_DAYS = 7;
const OUTSIDE_EVENT_DAYS = 30;

interface RetentionParts {
  db: Db;
  sandbox: Pick<Sandbox, 'forgetJobs'>;
  settings(): UpkeepSettings;
}

/** In batches, so that no transaction is long. `isDue` speaks of the table's row as `old`. */
async function deleteRows(db: Db, table: string, isDue: RawBuilder<unknown>): Promise<number> {
  for (let total = 0; ; ) {
    const { numAffectedRows } = await sql`
      delete from ${sql.table(table)} where ctid = any(array(
        select ctid from ${sql.table(table)} old where ${isDue} limit ${BATCH}
      ))`.execute(db);
    total += Number(numAffectedRows);
    if (Number(numAffectedRows) < BATCH) return total;
  }
}

/** A task's events go together, once it has been closed for that long. */
const isOldEvent = (before: Date) => sql`old.at < ${before}
  and not exists (
    select from tasks where id = old.task_id and (state in ('queued', 'open') or closed_at >= ${before})
  )`;

const isOldFile = (before: Date) => sql`old.created_at < ${before}
  and not exists (select from outbox where chat_id = old.chat_id and state = 'pending')
  and not exists (
    select from inputs join tasks on tasks.id = task_id
    where chat_id = old.chat_id and state in ('queued', 'open', 'failed') and strpos(attachments::text, old.id::text) > 0
  )`;

const isUnusedFile = (before: Date) => sql`${isOldFile(before)}
  and not exists (select from file_uses where file_id = old.id)`;

/** A message with open buttons is edited once they are settled. */
const isOldDelivery = (before: Date) => sql`old.created_at < ${before} and old.state <> 'pending'
  and not exists (select from tickets where outbox_id = old.id)
  and not exists (select from outbox where state = 'pending' and replaces = old.id)`;

/** Its row is what tells a repeat, and no sender tries for longer than this. */
const isOldOutsideEvent = (before: Date) => sql`old.created_at < ${before} and (
  old.state <> 'pending' or exists (select from reminders where id = old.reminder_id and state = 'cancelled')
)`;

/** Those of an unfinished call keep it from sending its mail again, and those of an open task from being shown anew. */
const isOldReceipt = (before: Date) => sql`old.created_at < ${before}
  and old.key not in (select id::text from calls where result is null)
  and split_part(old.key, '/', 1) not in (select id::text from tasks where state = 'open')`;

/** A job's record is what keeps its command from running twice, so it stays while anything could start the job. */
async function deleteJobRecords({ db, sandbox }: RetentionParts, before: Date): Promise<number> {
  const { rows } = await sql<{ id: string }>`
    select id from calls where result is null
    union select id from background_jobs where state = 'running'
    union select unnest(job_ids) from halts`.execute(db);
  return sandbox.forgetJobs({ beforeMs: before.getTime(), keep: rows.map(({ id }) => id) });
}

/** Returns how many of each kind it deleted. */
export async function deleteExpired(parts: RetentionParts) {
  const { db, settings } = parts;
  const { RETENTION_EVENT_DAYS, RETENTION_FILE_DAYS, RETENTION_DELIVERY_DAYS, RETENTION_JOB_DAYS } = settings();
  const after = (days: number, remove: (before: Date) => Promise<number>) =>
    days === 0 ? 0 : remove(new Date(Date.now() - days * DAY_MS));
  return {
    jobs: await after(RETENTION_JOB_DAYS, (before) => deleteJobRecords(parts, before)),
    events: await after(RETENTION_EVENT_DAYS, (before) => deleteRows(db, 'events', isOldEvent(before))),
    files: await after(RETENTION_FILE_DAYS, (before) => deleteRows(db, 'files', isOldFile(before))),
    unusedFiles: await after(UNUSED_FILE_DAYS, (before) => deleteRows(db, 'files', isUnusedFile(before))),
    deliveries: await after(RETENTION_DELIVERY_DAYS, (before) => deleteRows(db, 'outbox', isOldDelivery(before))),
    outsideEvents: await after(OUTSIDE_EVENT_DAYS, (before) =>
      deleteRows(db, 'outside_events', isOldOutsideEvent(before)),
    ),
    receipts: await after(RETENTION_DELIVERY_DAYS, (before) => deleteRows(db, 'receipts', isOldReceipt(before))),
  };
}

export function startRetention(parts: RetentionParts, log: Logger): AsyncDisposable {
  const stopping = new AbortController();

  const deleteAll = async () => ({ ...(await deleteExpired(parts)), installs: await deleteOldInstalls(TOOLCHAIN) });

  async function keepDeleting(): Promise<void> {
    for (let ms = FIRST_AFTER_MS; ; ms = EVERY_MS) {
      if (!(await sleep(ms, true, { signal: stopping.signal }).catch(() => false))) return;
      await deleteAll().then(
        (deleted) => Object.values(deleted).some(Boolean) && log.info(deleted, 'Deleted what had expired'),
        (error: unknown) => log.warn({ err: error }, 'Could not delete what has expired'),
      );
    }
  }

  const running = keepDeleting();
  return {
    [Symbol.asyncDispose]() {
      stopping.abort();
      return running;
    },
  };
}
