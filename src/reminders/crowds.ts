// Reminders with the same times are a crowd, as when many people ask for "every day at 9". Temporal takes longer over a
// schedule's alarm than a messenger does over a message. So only a few alarms of a crowd ring on time, and they attend to
// all that is due. The others ring later, and find nothing to do.
import { type SqlBool, sql } from 'kysely';
import { HOLDFAST } from '../access/may.ts';
import type { ReminderSettings } from '../config/sections/reminder.ts';
import type { Logger } from '../contracts/logger.ts';
import { dbOf, type Store } from '../store/database.ts';
import { isOutage } from '../store/outage.ts';
import { noteProgress } from '../system/vigil.ts';
import type { Tasks } from '../tasks/index.ts';
import { attendReminder } from './attend.ts';

/** They share the work. And if one is cancelled, the others stand in until the sweeper has promoted the next. */
const LEADERS = 3;

/** A watcher's check needs a workflow of its own, so it is in no crowd. */
const IS_NO_WATCHER = sql<SqlBool>`source is null`;

const FOLLOWS = sql<boolean>`${IS_NO_WATCHER} and ${sql.lit(LEADERS)} < row_number() over (
  partition by next_at, timing::jsonb, zone, ${IS_NO_WATCHER} order by created_at, id
)`;

/** The reminders that have a next slot, the soonest first. With `nextAt`, only those whose slot that is. */
export function upcoming(store: Store, nextAt?: Date) {
  return dbOf(store)
    .selectFrom('reminders')
    .select(['id', 'revision', FOLLOWS.as('follows')])
    .where('nextAt', nextAt ? '=' : 'is not', nextAt ?? null)
    .orderBy('nextAt');
}

interface AttendantParts {
  tasks: Tasks;
  settings(): ReminderSettings;
  log: Logger;
}

/** Gives what answers an alarm: it attends to that reminder, and then to every other that is due. */
export function alarmAttendant({ tasks, settings, log }: AttendantParts) {
  // Alarms that ring together take turns from this.
  const due = new Map<string, number>();

  const attend = (id: string, atMs: number) =>
    tasks.transact(HOLDFAST, (change) => attendReminder(change, id, atMs, settings()));

  async function attendOthers(atMs: number, signal: AbortSignal): Promise<void> {
    const others = await dbOf(tasks)
      .selectFrom('reminders')
      .select(['id', 'nextAt'])
      .where(IS_NO_WATCHER)
      // This machine's clock may be behind Temporal's.
      .where((eb) => eb('nextAt', '<=', new Date()).or('nextAt', '=', new Date(atMs)))
      .$narrowType<{ nextAt: Date }>()
      .execute();
    for (const { id, nextAt } of others) due.set(id, nextAt.getTime());

    for (const [id, dueMs] of due) {
      signal.throwIfAborted();
      due.delete(id);
      await attend(id, dueMs).catch((error: unknown) => {
        if (isOutage(error)) throw error;
        log.error({ err: error, reminderId: id }, 'A reminder could not be run, and is left to its own alarm');
      });
      noteProgress();
    }
  }

  return async (reminderId: string, atMs: number, signal: AbortSignal) => {
    const check = await attend(reminderId, atMs);
    if (!check) await attendOthers(atMs, signal);
    return check;
  };
}
