// Does what is due for a reminder. A slot runs in the transaction that moves `nextAt` past it, and so only once.
import { IS_ADMITTED } from '../../access/rights.ts';
import type { ReminderSettings } from '../../config/sections/reminder.ts';
import type { Db } from '../../store/database.ts';
import { isFirstTime } from '../../store/receipts.ts';
import type { Change } from '../change.ts';
import { type Chat, placeOfChat } from '../chats.ts';
import { say } from '../outbox.ts';
import { lockTask } from '../task-rows.ts';
import { dismissRun, retryRun } from './dead-letters.ts';
import { concludeSingle } from './endings.ts';
import { isWithinActiveHours } from './heartbeat.ts';
import { headingOf } from './messages.ts';
import {
  insertRun,
  lockReminder,
  type Reminder,
  type Run,
  revise,
  runsOf,
  unfinishedRunOf,
  updateRun,
} from './rows.ts';
import { slotAfter } from './slots.ts';
import { startRun } from './start.ts';
import { HOUR_MS, MINUTE_MS } from './zone.ts';

const LATE_AFTER_MS = MINUTE_MS;
const STUCK_AFTER_MS = HOUR_MS;

async function isOwnerAdmitted(db: Db, { personId, chatId }: Reminder): Promise<boolean> {
  const owner = db.selectFrom(['people', 'chats']).select('people.id').where('people.id', '=', personId);
  return (await owner.where('chats.id', '=', chatId).where(IS_ADMITTED).executeTakeFirst()) !== undefined;
}

/** `atMs` is the time by Temporal's clock. */
export async function attendReminder(
  change: Change,
  reminderId: string,
  atMs: number,
  settings: ReminderSettings,
): Promise<void> {
  const locked = await lockReminder(change, reminderId);
  if (!locked) return change.nudge('schedule', reminderId);

  const { chat, reminder } = locked;
  const nowMs = Math.max(atMs, Date.now());
  const checks = await runsOf(change.db, reminderId).selectAll().where('checkAt', '<=', new Date(nowMs)).execute();
  const dueAt = reminder.nextAt && reminder.nextAt.getTime() <= nowMs ? reminder.nextAt : undefined;
  // The attempt that did the work may have died before it told anyone.
  if (!dueAt && checks.length === 0) return nudgeAgain(change, reminder);

  if (!(await isOwnerAdmitted(change.db, reminder))) {
    for (const run of checks) await dismissRun(change, reminder, run, 'Its owner is no longer let in.');
    if (reminder.nextAt) await revise(change, reminder, { state: 'paused', nextAt: null });
    return;
  }
  for (const run of checks) await check(change, chat, reminder, run, settings);
  if (dueAt) await takeSlot(change, chat, reminder, dueAt, nowMs, settings);
}

/** Unlike one that was asked for and has yet to start, it holds back the next. */
async function runAtWork(db: Db, reminder: Reminder): Promise<Run | undefined> {
  const run = reminder.kind === 'text' ? undefined : await unfinishedRunOf(db, reminder.id);
  return run?.taskId ? run : undefined;
}

async function nudgeAgain(change: Change, reminder: Reminder): Promise<void> {
  const taskId = (await runAtWork(change.db, reminder))?.taskId;
  if (reminder.kind === 'text') change.nudge('deliver', reminder.chatId);
  else if (taskId && (await lockTask(change, taskId))?.state === 'open') change.nudge('wake', taskId);
}

async function check(
  change: Change,
  chat: Chat,
  reminder: Reminder,
  run: Run,
  settings: ReminderSettings,
): Promise<void> {
  await updateRun(change, run, { checkAt: null });
  if (run.state === 'retrying') return retryRun(change, reminder, run);
  if (!run.taskId) {
    const overlaps = await runAtWork(change.db, reminder);
    return overlaps ? updateRun(change, run, { state: 'skipped' }) : startRun(change, chat, reminder, run, settings);
  }

  if ((await lockTask(change, run.taskId))?.state !== 'queued') return;
  const text = `${headingOf(reminder, run)}\n\nThis is due, and will start when the running task ends.`;
  await say(change, placeOfChat(chat), 'note', { text });
}

/** All the slots up to now count as one. */
async function takeSlot(
  change: Change,
  chat: Chat,
  before: Reminder,
  dueAt: Date,
  nowMs: number,
  settings: ReminderSettings,
): Promise<void> {
  const reminder = { ...before, nextAt: slotAfter(before, nowMs) };
  await change.db.updateTable('reminders').set({ nextAt: reminder.nextAt }).where('id', '=', reminder.id).execute();
  if (reminder.kind === 'heartbeat' && !(await isWithinActiveHours(change.db, reminder, nowMs, settings))) return;

  const passedAnother = (slotAfter(reminder, dueAt.getTime())?.getTime() ?? Number.POSITIVE_INFINITY) <= nowMs;
  const late = passedAnother || nowMs - dueAt.getTime() > LATE_AFTER_MS;
  const unfinished = await runAtWork(change.db, reminder);
  const state = late && !reminder.catchUp ? 'missed' : unfinished ? 'skipped' : 'waiting';
  const run = await insertRun(change, reminder, { dueAt, late, state });

  if (state === 'waiting') await startRun(change, chat, reminder, run, settings);
  else if (unfinished) await mentionIfStuck(change, chat, reminder, unfinished);
  else await concludeSingle(change, reminder, 'completed');
  if (!reminder.nextAt) change.nudge('schedule', reminder.id);
}

/** A run that waits for an answer would otherwise silence its reminder for good. */
async function mentionIfStuck(change: Change, chat: Chat, reminder: Reminder, run: Run): Promise<void> {
  if (Date.now() - run.createdAt.getTime() < STUCK_AFTER_MS || !(await isFirstTime(change.db, `stuck/${run.id}`)))
    return;
  const text = `${headingOf(reminder, run)}\n\nIts last run has not ended, so I am skipping new ones until it does.`;
  await say(change, placeOfChat(chat), 'note', { text });
}
