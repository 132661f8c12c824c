// Makes Temporal agree with the reminders in Postgres.
import type { ReminderSettings } from '../config/sections/reminder.ts';
import type { Logger } from '../contracts/logger.ts';
import { messageOfProblem } from '../contracts/problem.ts';
import { dbOf } from '../store/database.ts';
import type { Alarms, Nudge, Tasks } from '../tasks/index.ts';
import type { Schedules } from '../temporal/schedules.ts';
import { upcoming } from './crowds.ts';
import { syncHeartbeat } from './heartbeat.ts';
import { planOf } from './plan.ts';
import { findReminder, type Reminder, runsOf } from './rows.ts';

/** How long a schedule has to start its workflow before the sweeper does. */
const PATIENCE_MS = 20_000;
const SETTLING_MS = 2000;
/** Over this time the alarms of those that follow in a crowd are spread. */
const SPREAD_MS = 600_000;

interface AlarmParts {
  tasks: Tasks;
  workflows: { schedules: Schedules };
  home: string;
  settings(): ReminderSettings;
  log: Logger;
}

/** With the year in it, each schedule is written anew before its entries for clock changes run out. */
function noteOf({ revision, follows }: { revision: number; follows: boolean }): string {
  const note = `Revision ${revision}, written in ${new Date().getUTCFullYear()}`;
  return follows ? `${note}. It fires late, as another schedule with the same times runs this reminder too.` : note;
}

export function openAlarms({ tasks, workflows, home, settings, log }: AlarmParts): Alarms {
  const { schedules } = workflows;
  const db = dbOf(tasks);
  let lastComplaint: string | undefined;

  async function put(reminder: Reminder, nextAt: Date): Promise<void> {
    const { id, revision } = reminder;
    const together = db.selectFrom(upcoming(db, nextAt).as('together')).select('follows');
    const { follows = false } = (await together.where('id', '=', id).executeTakeFirst()) ?? {};
    const plan = { ...planOf(reminder, nextAt), jitterMs: follows ? SPREAD_MS : undefined };
    await schedules.put(id, plan, noteOf({ revision, follows }));
  }

  /** Writes or removes a reminder's schedule. */
  async function schedule(id: string): Promise<void> {
    const reminder = await findReminder(db, id);
    await (reminder?.nextAt ? put(reminder, reminder.nextAt) : schedules.remove(id));

    // A later change may have been written first.
    const now = await findReminder(db, id);
    if (now?.revision !== reminder?.revision) return schedule(id);
    // A schedule does not fire for a time that comes before it is up and running.
    if (now?.nextAt && now.nextAt.getTime() < Date.now() + SETTLING_MS) await schedules.startAt(id, now.nextAt);
  }

  /** Starts a workflow for each time that the schedule does not cover: a slot that has passed, and a run's checks. */
  async function remind(id: string): Promise<void> {
    const nextAt = (await findReminder(db, id))?.nextAt;
    if (nextAt && nextAt <= new Date()) await schedules.startAt(id, nextAt);
    for (const { checkAt } of await runsOf(db, id).select('checkAt').where('checkAt', 'is not', null).execute()) {
      if (checkAt) await schedules.startAt(id, checkAt);
    }
  }

  async function overdue(isFirstSweep: boolean): Promise<Nudge[]> {
    const before = new Date(Date.now() - (isFirstSweep ? 0 : PATIENCE_MS));
    const checks = db.selectFrom('reminderRuns').select('reminderId as id').where('checkAt', '<=', new Date());
    const rows = await db.selectFrom('reminders').select('id').where('nextAt', '<=', before).union(checks).execute();
    return rows.map(({ id }) => ({ kind: 'remind', id }));
  }

  /** Schedules that are missing, out of date or left over. */
  async function astray(): Promise<Nudge[]> {
    const wanted = new Map((await upcoming(db).execute()).map((row) => [row.id, noteOf(row)]));
    const found = await schedules.notes();
    return [...new Set([...wanted.keys(), ...found.keys()])]
      .filter((id) => !wanted.has(id) || wanted.get(id) !== found.get(id))
      .map((id) => ({ kind: 'schedule', id }));
  }

  async function sweep(isFirst: boolean, send: (nudges: Nudge[]) => Promise<void>): Promise<void> {
    const complaint = await syncHeartbeat(tasks, home, settings()).then(() => undefined, messageOfProblem);
    if (complaint && complaint !== lastComplaint) log.warn(complaint);
    lastComplaint = complaint;

    await send(await overdue(isFirst));
    await send(await astray());
  }

  return { schedule, remind, sweep };
}
