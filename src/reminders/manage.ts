// Making and editing reminders, from any surface. A refusal is a `Problem`.

import { assureMay } from '../access/may.ts';
import type { ReminderSettings } from '../config/sections/reminder.ts';
import { Problem } from '../contracts/problem.ts';
import type { ReminderKind, Source, When } from '../contracts/reminders.ts';
import { dbOf, json, type Store, withoutNul } from '../store/database.ts';
import type { LockedChat } from '../tasks/index.ts';
import { dropPending, queuePending } from './events/queue.ts';
import { triggerNamed } from './events/rows.ts';
import { askForCheck, isWatcher, startChecksAfresh } from './events/watchers.ts';
import { ACTIVE, insertReminder, isActive, type Reminder, revise } from './rows.ts';
import { slotAfter, type Timed } from './slots.ts';
import { zoneOf } from './users-zone.ts';
import { readWhen } from './when.ts';

const CHECKS_REPEAT = 'A check has to repeat, or no change could be seen.';

export interface Action {
  kind: Exclude<ReminderKind, 'heartbeat'>;
  text: string;
}

export interface Draft extends Action {
  when: When;
  catchUp?: boolean;
  /** These two are a watcher's. */
  check?: string;
  name?: string;
}

/** With neither, events are only for the tasks that wait for them. */
export function actionOf({ text, task }: { text?: string; task?: string }): Action {
  return { kind: text ? 'text' : task ? 'task' : 'wake', text: (text || task || '').trim() };
}

function refuseAimless({ kind, text, source, name }: Pick<Reminder, 'kind' | 'text' | 'source' | 'name'>): void {
  if (kind === 'wake' ? !(source && name) : !text) throw new Problem('Give a text or a task.', { field: 'text' });
}

export async function refuseTakenName(chat: LockedChat, name: string | null): Promise<void> {
  if (name && (await triggerNamed(chat, chat.id, name)))
    throw new Problem(`This chat has a webhook, watcher or mail rule named ${name} already.`, { field: 'name' });
}

function sourceOfCheck(command: string | undefined, { timing }: Timed): Source | null {
  if (command && timing.kind === 'once') throw new Problem(CHECKS_REPEAT);
  return command ? { kind: 'check', command: withoutNul(command) } : null;
}

export type Maker = Pick<Reminder, 'personId'> & Partial<Pick<Reminder, 'generation' | 'madeByTaskId' | 'alsoFor'>>;

export function refuseHeartbeat({ kind }: Reminder): void {
  if (kind === 'heartbeat')
    throw new Problem('The heartbeat follows HEARTBEAT.md. Edit or empty that file, or pause it.');
}

function activeOf(store: Store, personId: string) {
  return dbOf(store).selectFrom('reminders').where('personId', '=', personId).where('state', 'in', ACTIVE);
}

async function checkRoom(
  store: Store,
  personId: string,
  { REMINDER_MAX_PER_PERSON: most }: ReminderSettings,
): Promise<void> {
  const { count } = await activeOf(store, personId)
    .select((eb) => eb.fn.countAll().as('count'))
    .executeTakeFirstOrThrow();
  if (Number(count) >= most) throw new Problem(`One person may have ${most} reminders. Cancel one first.`);
}

/** A zone that `when` names is this reminder's alone. It may be that of a call abroad, or one that a form filled in. */
async function timedFor(
  store: Store,
  personId: string,
  when: When,
  settings: ReminderSettings,
  nowMs: number,
): Promise<Timed> {
  const zone = await zoneOf(store, personId);
  return readWhen(when, { zone, nowMs }, settings.REMINDER_MIN_INTERVAL_SECS);
}

/** Asking again for a reminder that is scheduled gives that one. */
export async function createReminder(chat: LockedChat, maker: Maker, draft: Draft, settings: ReminderSettings) {
  const nowMs = Date.now();
  const timed = await timedFor(chat, maker.personId, draft.when, settings, nowMs);
  const values = {
    ...maker,
    chatId: chat.id,
    kind: draft.kind,
    text: withoutNul(draft.text),
    catchUp: draft.catchUp ?? true,
    source: sourceOfCheck(draft.check, timed),
    name: (draft.check && draft.name) || null,
  };
  refuseAimless(values);

  const alike = await activeOf(chat, maker.personId).selectAll().where('text', '=', values.text).execute();
  const essence = ({ chatId, kind, text, timing, zone, source, name }: (Timed & typeof values) | Reminder) =>
    JSON.stringify([chatId, kind, text, timing, zone, source, name]);
  const same = alike.find((other) => other.nextAt && essence(other) === essence({ ...values, ...timed }));
  if (same) return { reminder: same, isNew: false };

  await checkRoom(chat, maker.personId, settings);
  await refuseTakenName(chat, values.name);
  const schedule = { timing: json(timed.timing), zone: timed.zone, nextAt: slotAfter(timed, nowMs) };
  const reminder = await insertReminder(chat, { ...values, ...schedule, source: values.source && json(values.source) });
  // So that a change before its first slot is seen.
  if (isWatcher(reminder)) await askForCheck(chat, reminder);
  return { reminder, isNew: true };
}

/** One that has no times, and runs for the events that its source is given. */
export async function createTrigger(
  chat: LockedChat,
  maker: Maker,
  draft: Action & { name: string; source: Source } & Partial<Pick<Reminder, 'seen' | 'hookToken'>>,
  settings: ReminderSettings,
): Promise<Reminder> {
  refuseAimless(draft);
  await checkRoom(chat, maker.personId, settings);
  await refuseTakenName(chat, draft.name);
  return insertReminder(chat, {
    ...maker,
    ...draft,
    text: withoutNul(draft.text),
    source: json(draft.source),
    timing: json({ kind: 'event' }),
    zone: await zoneOf(chat, maker.personId),
    catchUp: true,
  });
}

/** What an edit makes of a trigger's source. Another command has another baseline. */
function editedSource({ source }: Reminder, { check, filter }: Edit) {
  if (source?.kind === 'webhook' && filter) return { source: json({ ...source, filter }) };
  if (source?.kind !== 'check' || !check || check === source.command) return {};
  return { source: json({ kind: 'check', command: withoutNul(check) } as const), seen: null, failedChecks: 0 };
}

type Edit = Partial<Omit<Draft, 'name'>> & { filter?: string[] };

/** A new time brings back a reminder that has ended, and leaves a paused one paused. */
async function applyEdit(
  chat: LockedChat,
  reminder: Reminder,
  { when, kind, text, catchUp, ...edit }: Edit,
  settings: ReminderSettings,
): Promise<Reminder> {
  // Its text runs with its owner's rights.
  assureMay(chat.actor, 'decide', reminder);
  refuseHeartbeat(reminder);
  refuseAimless({ ...reminder, kind: kind ?? reminder.kind, text: text ?? reminder.text });
  const values = { kind, catchUp, text: text && withoutNul(text), ...editedSource(reminder, edit) };
  if (!when) return revise(chat, reminder, values);
  if (reminder.timing.kind === 'event') throw new Problem('That reminder runs for its events, and has no times.');
  if (reminder.source && when.kind === 'once') throw new Problem(CHECKS_REPEAT);

  if (!isActive(reminder)) {
    await checkRoom(chat, reminder.personId, settings);
    await refuseTakenName(chat, reminder.name);
  }
  const nowMs = Date.now();
  const zoned = { ...when, timezone: when.timezone || (reminder.zone ?? undefined) };
  const timed = await timedFor(chat, reminder.personId, zoned, settings, nowMs);
  const schedule =
    reminder.state === 'paused' ? {} : ({ state: 'scheduled', nextAt: slotAfter(timed, nowMs) } as const);
  return revise(chat, reminder, { ...values, ...schedule, timing: json(timed.timing), zone: timed.zone });
}

export async function editReminder(chat: LockedChat, before: Reminder, edit: Edit, settings: ReminderSettings) {
  const reminder = await applyEdit(chat, before, edit, settings);
  if (isWatcher(reminder) && reminder.seen === null) await startChecksAfresh(chat, reminder);
  await (reminder.kind === 'wake' ? dropPending : queuePending)(chat, reminder);
  return reminder;
}
