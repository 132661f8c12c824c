// Reading and writing reminders and their runs.
import { type Insertable, type Selectable, sql, type Updateable } from 'kysely';
import type { ReminderState, RunState } from '../contracts/reminders.ts';
import type { Ticket } from '../contracts/tasks.ts';
import { dbOf, type Store, type Tables } from '../store/database.ts';
import { type Change, deleteUntitled, type LockedChat, settleTicket } from '../tasks/index.ts';

const KEPT_RUNS = 100;
const KEPT_REAL_RUNS = 5;

/** The states of reminders that have not ended. */
export const ACTIVE: ReminderState[] = ['scheduled', 'paused'];

const UNFINISHED: RunState[] = ['waiting', 'running', 'retrying'];
/** A dead letter has ended, but still awaits a decision. */
export const UNSETTLED: RunState[] = [...UNFINISHED, 'dead'];
/** The states of runs that neither sent a text nor had a task. */
export const IDLE: RunState[] = ['skipped', 'missed', 'checking', 'unchanged', 'changed', 'unchecked'];

export type Reminder = Selectable<Tables['reminders']>;
export type Run = Selectable<Tables['reminderRuns']>;

/** A run's state as people see it: its task's while that is live, as Retry and a reset reopen a task from outside. */
export const RUN_STATE = sql<RunState>`coalesce(
  (select case state when 'open' then 'running' when 'queued' then 'waiting' end from tasks where id = reminder_runs.task_id),
  case when reminder_runs.state = 'dead'
    and not exists (select from tasks where id = reminder_runs.task_id and state = 'failed') then 'failed' end,
  reminder_runs.state
)`;

/** Whether what it sends is outside content. */
export const tellsOfEvents = ({ source, quotesEvent }: Reminder) => source !== null || quotesEvent;

/** Names a message's Done and Snooze buttons, or its Retry and Cancel. */
export function ticketOf(run: { id: string }): Ticket {
  return { kind: 'reminder', subjectId: run.id };
}

export function isActive({ state }: { state: ReminderState }): boolean {
  return ACTIVE.includes(state);
}

/** Whether it has more runs to come, as things stand. */
export function goesOn({ nextAt, state, timing }: Reminder): boolean {
  return nextAt !== null || (state === 'scheduled' && timing.kind === 'event');
}

export function findReminder(store: Store, id: string): Promise<Reminder | undefined> {
  return dbOf(store).selectFrom('reminders').selectAll().where('id', '=', id).executeTakeFirst();
}

/** The next due first. */
export function remindersIn(
  store: Store,
  chatId: string,
  states: ReminderState[],
  { offset = 0, limit = 2 ** 31 - 1 } = {},
) {
  const reminders = dbOf(store)
    .selectFrom('reminders')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('state', 'in', states);
  return reminders.orderBy('nextAt').orderBy('createdAt').offset(offset).limit(limit).execute();
}

export async function lockReminder(
  change: Change,
  id: string,
): Promise<{ chat: LockedChat; reminder: Reminder } | undefined> {
  const chat = await change.lockChatOf('reminders', id);
  const reminder = chat && (await findReminder(chat, id));
  return chat && reminder && { chat, reminder };
}

export async function insertReminder(
  chat: LockedChat,
  values: Omit<Insertable<Tables['reminders']>, 'id' | 'state' | 'chatId'>,
): Promise<Reminder> {
  const id = crypto.randomUUID();
  if (values.nextAt) chat.nudge('schedule', id);
  return dbOf(chat)
    .insertInto('reminders')
    .values({ ...values, id, chatId: chat.id, state: 'scheduled' })
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Changes a reminder, and has its schedule follow. */
export function revise(chat: LockedChat, { id }: Reminder, values: Updateable<Tables['reminders']>): Promise<Reminder> {
  chat.nudge('schedule', id);
  return dbOf(chat)
    .updateTable('reminders')
    .set({ ...values, revision: sql`revision + 1` })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Newest first. */
export function runsOf(store: Store, reminderId: string) {
  return dbOf(store).selectFrom('reminderRuns').where('reminderId', '=', reminderId).orderBy('createdAt', 'desc');
}

export function latestRuns(store: Store, reminderId: string, limit: number) {
  return runsOf(store, reminderId)
    .select(['dueAt', 'late', 'outcome', RUN_STATE.as('state')])
    .limit(limit)
    .execute();
}

export function deadLettersIn(store: Store, chatId: string) {
  return dbOf(store)
    .selectFrom('reminderRuns')
    .innerJoin('reminders', 'reminders.id', 'reminderId')
    .select(['reminderId', 'kind', 'name', 'text', 'zone', 'dueAt', 'outcome'])
    .where('chatId', '=', chatId)
    .where(RUN_STATE, '=', 'dead')
    .orderBy('dueAt')
    .execute();
}

export function unfinishedRunsOf(store: Store, reminderId: string) {
  return runsOf(store, reminderId).selectAll().where(RUN_STATE, 'in', UNFINISHED);
}

/** The run that keeps another from starting. */
export function unfinishedRunOf(store: Store, reminderId: string): Promise<Run | undefined> {
  return unfinishedRunsOf(store, reminderId).executeTakeFirst();
}

/** Only a trigger can have several. Without an `id`, this is the latest. */
export function deadRunOf(store: Store, reminderId: string, id?: string): Promise<Run | undefined> {
  const runs = runsOf(store, reminderId).where((eb) => eb.and({ id }));
  return runs.selectAll().where(RUN_STATE, '=', 'dead').executeTakeFirst();
}

export async function findRun(store: Store, by: { id: string } | { taskId: string }) {
  const run = await dbOf(store)
    .selectFrom('reminderRuns')
    .selectAll()
    .where((eb) => eb.and(by))
    .executeTakeFirst();
  const reminder = run && (await findReminder(store, run.reminderId));
  return run && reminder && { run, reminder };
}

export async function updateRun(chat: LockedChat, run: Run, values: Updateable<Tables['reminderRuns']>): Promise<void> {
  await dbOf(chat).updateTable('reminderRuns').set(values).where('id', '=', run.id).execute();
  // The sweeper comes soon enough to say that a run is still waiting, and most are not by then.
  if (values.state === 'retrying') chat.nudge('remind', run.reminderId);
}

export async function insertRun(
  chat: LockedChat,
  reminder: Reminder,
  values: Pick<Insertable<Tables['reminderRuns']>, 'dueAt' | 'state' | 'late' | 'checkAt'>,
): Promise<Run> {
  if (reminder.timing.kind !== 'once') await forgetOldRuns(chat, reminder);
  if (values.checkAt) chat.nudge('remind', reminder.id);
  return dbOf(chat)
    .insertInto('reminderRuns')
    .values({ ...values, id: crypto.randomUUID(), reminderId: reminder.id })
    .returningAll()
    .executeTakeFirstOrThrow();
}

async function forgetOldRuns(chat: LockedChat, { id }: Reminder): Promise<void> {
  const old = await dbOf(chat)
    .deleteFrom('reminderRuns')
    .where(
      'id',
      'in',
      runsOf(chat, id)
        .select('id')
        .offset(KEPT_RUNS - 1),
    )
    .where(RUN_STATE, 'not in', UNSETTLED)
    // However many were skipped since, the latest real runs tell whether it keeps failing.
    .where('id', 'not in', runsOf(chat, id).select('id').where('state', 'not in', IDLE).limit(KEPT_REAL_RUNS))
    .returning(['id', 'taskId', 'isApart'])
    .execute();
  for (const run of old) await settleTicket(chat, ticketOf(run));
  const apart = old.flatMap(({ isApart, taskId }) => (isApart ? [taskId] : []));
  if (apart.length > 0) await deleteUntitled(chat, apart);
}
