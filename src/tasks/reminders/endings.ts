// What becomes of a run and its reminder when its task answers, fails or closes. Callers hold the chat's lock.

import { plain, shorten } from '../../client/markdown.ts';
import type { ReminderState } from '../../contracts/reminders.ts';
import type { Outgoing, Trouble } from '../../contracts/tasks.ts';
import type { Db } from '../../store/database.ts';
import { withoutNul } from '../../store/tables.ts';
import type { Change, Place } from '../change.ts';
import { lockChat, placeOfChat } from '../chats.ts';
import { say, settleTicket } from '../outbox.ts';
import { placeOfTask, type Task } from '../task-rows.ts';
import { button } from '../tickets/buttons.ts';
import { passOnOutsideContent } from '../tickets/undo.ts';
import { headingOf, isNothingToSay } from './messages.ts';
import { findRun, type Reminder, type Run, revise, runsOf, ticketOf, updateRun } from './rows.ts';
import { describeSpan } from './wording.ts';
import { DAY_MS, MINUTE_MS } from './zone.ts';

const RERUN_AFTER_MS = 30 * MINUTE_MS;
const FAILURES_BEFORE_PAUSE = 3;
const MAX_OUTCOME_CHARS = 4000;

export async function hasMessage(db: Db, taskId: string): Promise<boolean> {
  const messages = db.selectFrom('inputs').select('id').where('taskId', '=', taskId).where('kind', '=', 'message');
  return (await messages.executeTakeFirst()) !== undefined;
}

/** A heartbeat works in a conversation that nobody reads, and so speaks in the current one. */
async function audienceOf(change: Change, reminder: Reminder, task: Task): Promise<Place> {
  return reminder.kind === 'heartbeat' ? placeOfChat(await lockChat(change, task.chatId)) : placeOfTask(task);
}

/** A reminder with no slot left ends as its run does. */
export async function concludeSingle(change: Change, reminder: Reminder, state: ReminderState): Promise<void> {
  const isSpent = !reminder.nextAt && (reminder.state === 'scheduled' || reminder.state === 'failed');
  if (isSpent) await change.db.updateTable('reminders').set({ state }).where('id', '=', reminder.id).execute();
}

async function saidWithinADay(db: Db, reminder: Reminder, outcome: string): Promise<boolean> {
  const same = runsOf(db, reminder.id).select('id').where('outcome', '=', outcome);
  return (await same.where('createdAt', '>', new Date(Date.now() - DAY_MS)).executeTakeFirst()) !== undefined;
}

/** Sends a scheduled task's answer under its heading, unless it has nothing to say. */
export async function answerRun(change: Change, task: Task, text: string): Promise<void> {
  const found = await findRun(change.db, { taskId: task.id });
  if (!found) return say(change, placeOfTask(task), 'answer', { text });

  const { run, reminder } = found;
  const isHeartbeat = reminder.kind === 'heartbeat';
  const outcome = withoutNul(shorten(text, MAX_OUTCOME_CHARS));
  const isNothing = run.mayBeSilent && isNothingToSay(reminder, text);
  const isStale = isHeartbeat && (await saidWithinADay(change.db, reminder, outcome));
  // Someone who wrote into the task is owed a reply.
  if ((isNothing || isStale) && !(await hasMessage(change.db, task.id))) return;

  const place = await audienceOf(change, reminder, task);
  await say(change, place, 'answer', {
    text: `${headingOf(reminder, run)}\n\n${isNothing ? 'Nothing has changed.' : text}`,
  });
  await passOnOutsideContent(change.db, task, place);
  await updateRun(change, run, { outcome, state: 'done', untoldIn: isHeartbeat ? place.conversationId : null });
}

async function supersedeDeadRuns(change: Change, reminder: Reminder, latest: Run): Promise<void> {
  const dead = runsOf(change.db, reminder.id).selectAll().where('state', '=', 'dead');
  for (const run of await dead.where('id', '!=', latest.id).execute()) {
    await updateRun(change, run, { state: 'failed' });
    await settleTicket(change, reminder.chatId, ticketOf(run), 'A later run took its place.');
  }
}

export async function closeRun(change: Change, task: Task, state: 'done' | 'stopped'): Promise<void> {
  const found = await findRun(change.db, { taskId: task.id });
  if (!found) return;

  const { run, reminder } = found;
  const ending =
    state === 'done' && run.state === 'done'
      ? {}
      : ({ outcome: null, state: state === 'done' ? 'silent' : state } as const);
  await updateRun(change, run, { ...ending, checkAt: null });
  await settleTicket(change, reminder.chatId, ticketOf(run), 'It was tried again.');
  if (state === 'done') await supersedeDeadRuns(change, reminder, run);
  await concludeSingle(change, reminder, state === 'done' ? 'completed' : 'cancelled');
}

/** Returns whether this failure was the one that paused it. */
async function pauseIfFailing(change: Change, reminder: Reminder): Promise<boolean> {
  const latest = await runsOf(change.db, reminder.id)
    .select('state')
    .where('state', 'not in', ['skipped', 'missed'])
    .limit(FAILURES_BEFORE_PAUSE)
    .execute();
  const failures = latest.filter(({ state }) => state === 'dead' || state === 'failed').length;
  if (!reminder.nextAt || failures < FAILURES_BEFORE_PAUSE) return false;
  await revise(change, reminder, { state: 'paused', nextAt: null });
  return true;
}

/** Tells the user of a scheduled task's failure, and of what happens next. False if the task has no run. */
export async function failRun(change: Change, task: Task, trouble: Trouble, explanation: string): Promise<boolean> {
  const found = await findRun(change.db, { taskId: task.id });
  if (!found || found.reminder.state === 'cancelled') {
    if (found) await updateRun(change, found.run, { state: 'failed', outcome: trouble.cause, checkAt: null });
    return false;
  }

  const { run, reminder } = found;
  const place = await audienceOf(change, reminder, task);
  const report = `${headingOf(reminder, run)}\n\n${explanation}`;
  await settleTicket(change, reminder.chatId, ticketOf(run), 'It was tried again.');

  if (trouble.passing && !run.wasRerun) {
    const checkAt = new Date(Date.now() + RERUN_AFTER_MS);
    await updateRun(change, run, { state: 'retrying', outcome: trouble.cause, checkAt });
    await say(change, place, 'note', { text: `${report}\n\nI will try again in ${describeSpan(RERUN_AFTER_MS)}.` });
    return true;
  }

  await updateRun(change, run, { state: 'dead', outcome: trouble.cause, checkAt: null });
  await supersedeDeadRuns(change, reminder, run);
  await concludeSingle(change, reminder, 'failed');
  const pause = `It has failed ${FAILURES_BEFORE_PAUSE} times in a row, so I paused it. Resume it in your reminders.`;
  await say(change, place, 'failure', {
    text: (await pauseIfFailing(change, reminder)) ? `${report}\n\n${plain(pause)}` : report,
    buttons: [button('Retry', 'reminder', run.id, 'retry'), button('Cancel', 'reminder', run.id, 'cancel')],
    ticket: ticketOf(run),
  });
  return true;
}

/** For a message that its channel refused for good. If it was a text reminder, that run has failed. */
export async function failSentRun(change: Change, { ticket }: Outgoing, cause: string): Promise<void> {
  const id = /^reminder\/(.+)/.exec(ticket ?? '')?.[1];
  const found = id ? await findRun(change.db, { id }) : undefined;
  if (found?.run.state !== 'sent') return;

  const { run, reminder } = found;
  await updateRun(change, run, { state: 'failed', outcome: withoutNul(cause), untoldIn: null });
  if (reminder.state === 'completed') await revise(change, reminder, { state: 'failed' });
  await pauseIfFailing(change, reminder);
}
