// Reading and writing reminders and their runs. Whoever writes holds the chat's lock.
import { type Insertable, type Selectable, sql, type Updateable } from 'kysely';
import type { ReminderState, RunState } from '../../contracts/reminders.ts';
import type { Db } from '../../store/database.ts';
import type { Tables } from '../../store/tables.ts';
import type { Change } from '../change.ts';
import { type Chat, lockChat } from '../chats.ts';

const KEPT_RUNS = 100;
const KEPT_REAL_RUNS = 5;

export type Reminder = Selectable<Tables['reminders']>;
export type Run = Selectable<Tables['reminderRuns']>;

/** A run's state as people see it: its task's while that is live, as Retry and a reset reopen a task from outside. */
export const RUN_STATE = sql<RunState>`coalesce(
  (select case state when 'open' then 'running' when 'queued' then 'waiting' end from tasks where id = reminder_runs.task_id),
  case when reminder_runs.state = 'dead'
    and not exists (select from tasks where id = reminder_runs.task_id and state = 'failed') then 'failed' end,
  reminder_runs.state
)`;

/** Names a message's Done and Snooze buttons, or its Retry and Cancel. */
export function ticketOf(run: { id: string }): string {
  return `reminder/${run.id}`;
}

export function isActive({ state }: { state: ReminderState }): boolean {
  return state === 'scheduled' || state === 'paused';
}

export function findReminder(db: Db, id: string): Promise<Reminder | undefined> {
  return db.selectFrom('reminders').selectAll().where('id', '=', id).executeTakeFirst();
}

export async function lockReminder(
  change: Change,
  id: string,
): Promise<{ chat: Chat; reminder: Reminder } | undefined> {
  const seen = await findReminder(change.db, id);
  const chat = seen && (await lockChat(change, seen.chatId));
  const reminder = chat && (await findReminder(change.db, id));
  return chat && reminder && { chat, reminder };
}

export async function insertReminder(
  change: Change,
  values: Omit<Insertable<Tables['reminders']>, 'id' | 'state'>,
): Promise<Reminder> {
  const id = crypto.randomUUID();
  change.nudge('schedule', id);
  return change.db
    .insertInto('reminders')
    .values({ ...values, id, state: 'scheduled' })
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Changes a reminder, and has its schedule follow. */
export function revise(change: Change, { id }: Reminder, values: Updateable<Tables['reminders']>): Promise<Reminder> {
  change.nudge('schedule', id);
  return change.db
    .updateTable('reminders')
    .set({ ...values, revision: sql`revision + 1` })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Newest first. */
export function runsOf(db: Db, reminderId: string) {
  return db.selectFrom('reminderRuns').where('reminderId', '=', reminderId).orderBy('createdAt', 'desc');
}

/** The run that keeps another from starting. */
export function unfinishedRunOf(db: Db, reminderId: string): Promise<Run | undefined> {
  return runsOf(db, reminderId)
    .selectAll()
    .where(RUN_STATE, 'in', ['waiting', 'running', 'retrying'])
    .executeTakeFirst();
}

export function deadRunOf(db: Db, reminderId: string): Promise<Run | undefined> {
  return runsOf(db, reminderId).selectAll().where(RUN_STATE, '=', 'dead').executeTakeFirst();
}

export async function findRun(db: Db, by: { id: string } | { taskId: string }) {
  const run = await db
    .selectFrom('reminderRuns')
    .selectAll()
    .where((eb) => eb.and(by))
    .executeTakeFirst();
  const reminder = run && (await findReminder(db, run.reminderId));
  return run && reminder && { run, reminder };
}

export async function updateRun(change: Change, run: Run, values: Updateable<Tables['reminderRuns']>): Promise<void> {
  await change.db.updateTable('reminderRuns').set(values).where('id', '=', run.id).execute();
  // The sweeper comes soon enough to say that a run is still waiting, and most are not by then.
  if (values.state === 'retrying') change.nudge('remind', run.reminderId);
}

export async function insertRun(
  change: Change,
  reminder: Reminder,
  values: Pick<Insertable<Tables['reminderRuns']>, 'dueAt' | 'state' | 'late' | 'checkAt'>,
): Promise<Run> {
  if (reminder.timing.kind !== 'once') await forgetOldRuns(change.db, reminder);
  if (values.checkAt) change.nudge('remind', reminder.id);
  return change.db
    .insertInto('reminderRuns')
    .values({ ...values, id: crypto.randomUUID(), reminderId: reminder.id })
    .returningAll()
    .executeTakeFirstOrThrow();
}

async function forgetOldRuns(db: Db, { id, chatId, kind }: Reminder): Promise<void> {
  const old = await db
    .deleteFrom('reminderRuns')
    .where(
      'id',
      'in',
      runsOf(db, id)
        .select('id')
        .offset(KEPT_RUNS - 1),
    )
    .where(RUN_STATE, 'not in', ['waiting', 'running', 'retrying', 'dead'])
    // However many were skipped since, the latest real runs tell whether it keeps failing.
    .where(
      'id',
      'not in',
      runsOf(db, id).select('id').where('state', 'not in', ['skipped', 'missed']).limit(KEPT_REAL_RUNS),
    )
    .returning(['id', 'taskId'])
    .execute();
  if (old.length === 0) return;

  await db.deleteFrom('tickets').where('chatId', '=', chatId).where('name', 'in', old.map(ticketOf)).execute();
  if (kind !== 'heartbeat') return;
  // Each heartbeat had a conversation of its own.
  const tasks = db.selectFrom('tasks').where(
    'id',
    'in',
    old.map(({ taskId }) => taskId),
  );
  await db
    .deleteFrom('conversations')
    .where('id', 'in', tasks.select('conversationId'))
    .where('title', '=', '')
    .execute();
}
