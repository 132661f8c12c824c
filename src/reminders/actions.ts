// Pausing, resuming, running, retrying and cancelling a reminder, from any surface. A refusal is a `Problem`.

import { assureMay } from '../access/may.ts';
import { Problem } from '../contracts/problem.ts';
import { findTask, type LockedChat, stopTask } from '../tasks/index.ts';
import { dismissRun, retryRun } from './dead-letters.ts';
import { queuePending } from './events/queue.ts';
import { wakeWaiters } from './events/waits.ts';
import { askForCheck, isWatcher } from './events/watchers.ts';
import { refuseHeartbeat, refuseTakenName } from './manage.ts';
import {
  deadRunOf,
  goesOn,
  insertRun,
  isActive,
  type Reminder,
  RUN_STATE,
  remindersIn,
  revise,
  runsOf,
  UNSETTLED,
  unfinishedRunOf,
} from './rows.ts';
import { slotAfter } from './slots.ts';
import { afterDelay } from './when.ts';

const DOUBLE_PRESS_MS = 3000;

function pauseReminder(chat: LockedChat, reminder: Reminder): Promise<Reminder> {
  if (!isActive(reminder)) throw new Problem(`That reminder is ${reminder.state}, so there is nothing to pause.`);
  if (reminder.state === 'scheduled' && !goesOn(reminder)) throw new Problem('That reminder is running already.');
  return revise(chat, reminder, { state: 'paused', nextAt: null });
}

/** Goes on with the first slot after the delay. A single run whose time has passed by then happens then. */
export async function reschedule(chat: LockedChat, reminder: Reminder, delaySecs = 0): Promise<Reminder> {
  if (!isActive(reminder)) await refuseTakenName(chat, reminder.name);
  const from = afterDelay(Date.now(), delaySecs);
  const nextAt = reminder.timing.kind === 'event' ? null : (slotAfter(reminder, from.getTime() - 1) ?? from);
  const resumed = await revise(chat, reminder, { state: 'scheduled', nextAt });
  if (resumed.source) await wakeWaiters(chat, resumed);
  await queuePending(chat, resumed, delaySecs * 1000);
  return resumed;
}

async function resumeReminder(chat: LockedChat, reminder: Reminder, delaySecs = 0): Promise<Reminder> {
  if (!isActive(reminder)) throw new Problem(`That reminder is ${reminder.state}, so it cannot be resumed.`);
  if (reminder.state === 'scheduled' && !(delaySecs && reminder.nextAt)) return reminder;
  return reschedule(chat, reminder, delaySecs);
}

/** A run that is at work goes on, as it may be the one that asks. */
async function cancelReminder(chat: LockedChat, reminder: Reminder): Promise<Reminder> {
  refuseHeartbeat(reminder);
  if (reminder.state === 'completed') throw new Problem('That reminder is completed already.');
  const cancelled = await revise(chat, reminder, { state: 'cancelled', nextAt: null });

  if (cancelled.source) await wakeWaiters(chat, cancelled);

  const open = runsOf(chat, reminder.id).selectAll().where(RUN_STATE, 'in', UNSETTLED);
  for (const run of await open.execute()) {
    const task = run.taskId ? await findTask(chat, run.taskId) : undefined;
    if (task?.state === 'queued') await stopTask(chat, task, 'The scheduled task that was waiting will not run.');
    else if (task?.state !== 'open') await dismissRun(chat, cancelled, run, 'The reminder was cancelled.');
  }
  return cancelled;
}

/** One run beside the schedule, which stays as it is. */
async function runNow(chat: LockedChat, reminder: Reminder, delaySecs = 0): Promise<Reminder> {
  if (reminder.state === 'cancelled') throw new Problem('That reminder is cancelled.');
  if (reminder.timing.kind === 'event') throw new Problem('That reminder runs for its events. Replay one of those.');
  const dueAt = delaySecs ? afterDelay(Date.now(), delaySecs) : new Date();
  if (isWatcher(reminder)) return askForCheck(chat, reminder, dueAt).then(() => reminder);
  if (await unfinishedRunOf(chat, reminder.id)) throw new Problem('A run of that reminder has not ended yet.');
  const last = await runsOf(chat, reminder.id).select(['state', 'createdAt']).limit(1).executeTakeFirst();
  // A text goes so quickly that the second of two presses finds it sent.
  if (!delaySecs && last?.state === 'sent' && Date.now() - last.createdAt.getTime() < DOUBLE_PRESS_MS)
    throw new Problem('It was sent a moment ago.');
  await insertRun(chat, reminder, { dueAt, state: 'waiting', checkAt: dueAt });
  return reminder;
}

/** Lets its failed run go on from where it stopped. With none, it runs afresh. */
async function retryReminder(chat: LockedChat, reminder: Reminder, delaySecs = 0, runId?: string): Promise<Reminder> {
  const unfinished = runId ? undefined : await unfinishedRunOf(chat, reminder.id);
  const failed = unfinished?.state === 'retrying' ? unfinished : await deadRunOf(chat, reminder.id, runId);
  if (!failed && runId) throw new Problem('That run is no dead letter.');
  if (!failed) return runNow(chat, reminder, delaySecs);
  await retryRun(chat, reminder, failed, delaySecs);
  return reminder;
}

async function dismissDeadLetter(chat: LockedChat, reminder: Reminder, _?: number, runId?: string) {
  const dead = await deadRunOf(chat, reminder.id, runId);
  if (!dead) throw new Problem('That reminder has no dead letter.');
  await dismissRun(chat, reminder, dead, 'This run is cancelled.');
  return reminder;
}

const ACTIONS = {
  pause: pauseReminder,
  resume: resumeReminder,
  cancel: cancelReminder,
  run: runNow,
  retry: retryReminder,
  dismiss: dismissDeadLetter,
};

/** `runId` picks one of several dead letters. */
export function actOnReminder(
  chat: LockedChat,
  reminder: Reminder,
  action: keyof typeof ACTIONS,
  delaySecs?: number,
  runId?: string,
) {
  assureMay(chat.actor, 'manage', reminder);
  return ACTIONS[action](chat, reminder, delaySecs, runId);
}

/** For a chat where nobody is left to hear them. */
export async function pauseAllReminders(chat: LockedChat): Promise<void> {
  for (const reminder of await remindersIn(chat, chat.id, ['scheduled']))
    if (goesOn(reminder)) await pauseReminder(chat, reminder);
}
