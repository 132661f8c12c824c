// Does what is due for a reminder. A slot runs in the transaction that moves `nextAt` past it, and so only once.
import { IS_ADMITTED } from '../access/rights.ts';
import type { ReminderSettings } from '../config/sections/reminder.ts';
import { dbOf, type Store } from '../store/database.ts';
import { isFirstTime } from '../store/receipts.ts';
import { type Change, findTask, type LockedChat, placeOfChat, say } from '../tasks/index.ts';
import { dismissRun, retryRun } from './dead-letters.ts';
import { concludeSingle } from './endings.ts';
import { checkUnderWay, isWatcher } from './events/watchers.ts';
import { isWithinActiveHours } from './heartbeat.ts';
import { headingOf } from './messages.ts';
import {
  goesOn,
  insertRun,
  lockReminder,
  type Reminder,
  type Run,
  revise,
  runsOf,
  unfinishedRunsOf,
  updateRun,
} from './rows.ts';
import { slotAfter } from './slots.ts';
import { startRun } from './start.ts';
import { HOUR_MS, MINUTE_MS } from './zone.ts';

const LATE_AFTER_MS = MINUTE_MS;
const STUCK_AFTER_MS = HOUR_MS;
/** After this the sweeper starts a workflow for a check again, in case Temporal has lost the first. */
const CHECK_LOST_AFTER_MS = 3 * MINUTE_MS;

async function isOwnerAdmitted(store: Store, { personId, chatId }: Reminder): Promise<boolean> {
  const owner = dbOf(store).selectFrom(['people', 'chats']).select('people.id').where('people.id', '=', personId);
  return (await owner.where('chats.id', '=', chatId).where(IS_ADMITTED).executeTakeFirst()) !== undefined;
}

/** `atMs` is the time by Temporal's clock. Returns a watcher's run, if its check is now to be made. */
export async function attendReminder(
  change: Change,
  reminderId: string,
  atMs: number,
  settings: ReminderSettings,
): Promise<{ runId: string } | undefined> {
  const locked = await lockReminder(change, reminderId);
  if (!locked) return void change.nudge('schedule', reminderId);

  const { chat, reminder } = locked;
  const nowMs = Math.max(atMs, Date.now());
  await doWhatIsDue(chat, reminder, nowMs, settings);
  const checking = isWatcher(reminder) && (await checkUnderWay(chat, reminder, nowMs));
  if (!checking) return undefined;
  await updateRun(chat, checking, { checkAt: new Date(nowMs + CHECK_LOST_AFTER_MS) });
  return { runId: checking.id };
}

async function doWhatIsDue(chat: LockedChat, reminder: Reminder, nowMs: number, settings: ReminderSettings) {
  const checks = await runsOf(chat, reminder.id).selectAll().where('checkAt', '<=', new Date(nowMs)).execute();
  const dueAt = reminder.nextAt && reminder.nextAt.getTime() <= nowMs ? reminder.nextAt : undefined;
  // The attempt that did the work may have died before it told anyone.
  if (!dueAt && checks.length === 0) return remindAgain(chat, reminder);

  if (!(await isOwnerAdmitted(chat, reminder))) {
    if (goesOn(reminder)) await revise(chat, reminder, { state: 'paused', nextAt: null });
    for (const run of checks) await dismissRun(chat, reminder, run, 'Its owner is no longer let in.');
    return;
  }
  for (const run of checks) await lookAt(chat, reminder, run, settings);
  if (dueAt) await takeSlot(chat, reminder, dueAt, nowMs, settings);
}

/** Unlike one that was asked for and has yet to start, it holds back the next. */
async function runAtWork(store: Store, reminder: Reminder): Promise<Run | undefined> {
  if (reminder.kind === 'text') return undefined;
  return unfinishedRunsOf(store, reminder.id).where('taskId', 'is not', null).executeTakeFirst();
}

async function remindAgain(chat: LockedChat, reminder: Reminder): Promise<void> {
  const taskId = (await runAtWork(chat, reminder))?.taskId;
  if (reminder.kind === 'text') chat.nudge('expect-delivered', reminder.chatId);
  else if (taskId && (await findTask(chat, taskId))?.state === 'open') chat.nudge('wake', taskId);
}

async function lookAt(chat: LockedChat, reminder: Reminder, run: Run, settings: ReminderSettings): Promise<void> {
  if (run.state === 'checking') return;
  await updateRun(chat, run, { checkAt: null });
  if (run.state === 'retrying') return retryRun(chat, reminder, run);
  if (!run.taskId) {
    const overlaps = await runAtWork(chat, reminder);
    return overlaps ? updateRun(chat, run, { state: 'skipped' }) : startRun(chat, reminder, run, settings);
  }

  if ((await findTask(chat, run.taskId))?.state !== 'queued') return;
  const text = `${headingOf(reminder, run)}\n\nThis is due, and will start when the running task ends.`;
  await say(chat, placeOfChat(chat), 'note', { text });
}

/** All the slots up to now count as one. After the last, the sweeper removes the schedule, so that no send waits for that. */
async function takeSlot(
  chat: LockedChat,
  before: Reminder,
  dueAt: Date,
  nowMs: number,
  settings: ReminderSettings,
): Promise<void> {
  const reminder = { ...before, nextAt: slotAfter(before, nowMs) };
  await dbOf(chat).updateTable('reminders').set({ nextAt: reminder.nextAt }).where('id', '=', reminder.id).execute();
  if (reminder.kind === 'heartbeat' && !(await isWithinActiveHours(chat, reminder, nowMs, settings))) return;

  const passedAnother = (slotAfter(reminder, dueAt.getTime())?.getTime() ?? Number.POSITIVE_INFINITY) <= nowMs;
  const late = passedAnother || nowMs - dueAt.getTime() > LATE_AFTER_MS;
  if (isWatcher(reminder)) {
    const state = (await checkUnderWay(chat, reminder, nowMs)) ? 'skipped' : 'checking';
    return void (await insertRun(chat, reminder, { dueAt, late, state }));
  }
  const unfinished = await runAtWork(chat, reminder);
  const state = late && !reminder.catchUp ? 'missed' : unfinished ? 'skipped' : 'waiting';
  const run = await insertRun(chat, reminder, { dueAt, late, state });

  if (state === 'waiting') await startRun(chat, reminder, run, settings);
  else if (unfinished) await mentionIfStuck(chat, reminder, unfinished);
  else await concludeSingle(chat, reminder, 'completed');
}

/** A run that waits for an answer would otherwise silence its reminder for good. */
async function mentionIfStuck(chat: LockedChat, reminder: Reminder, run: Run): Promise<void> {
  if (Date.now() - run.createdAt.getTime() < STUCK_AFTER_MS || !(await isFirstTime(chat, 'stuck run', run.id))) return;
  const text = `${headingOf(reminder, run)}\n\nIts last run has not ended, so I am skipping new ones until it does.`;
  await say(chat, placeOfChat(chat), 'note', { text });
}
