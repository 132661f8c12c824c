// What becomes of a run and its reminder when its task answers, fails or closes.

import type { ReminderState } from '../contracts/reminders.ts';
import type { Trouble } from '../contracts/tasks.ts';
import { dbOf, type Store, withoutNul } from '../store/database.ts';
import {
  button,
  type LockedChat,
  openTickets,
  type Place,
  passOnOutsideContent,
  placeOfChat,
  placeOfTask,
  readInputs,
  say,
  settleTicket,
  type Task,
} from '../tasks/index.ts';
import { plain, shorten } from '../text/markdown.ts';
import { queuePending } from './events/queue.ts';
import { headingOf, isNothingToSay } from './messages.ts';
import { findRun, goesOn, IDLE, type Reminder, type Run, revise, runsOf, ticketOf, updateRun } from './rows.ts';
import { describeSpan } from './wording.ts';
import { DAY_MS, MINUTE_MS } from './zone.ts';

const RERUN_AFTER_MS = 30 * MINUTE_MS;
const FAILURES_BEFORE_PAUSE = 3;
export const MAX_OUTCOME_CHARS = 4000;

export async function hasMessage(store: Store, taskId: string): Promise<boolean> {
  return (await readInputs(store, taskId)).some(({ kind }) => kind === 'message');
}

function audienceOf(chat: LockedChat, run: Run, task: Task): Place {
  return run.isApart ? placeOfChat(chat) : placeOfTask(task);
}

/** A reminder with no slot left ends as its run does. */
export async function concludeSingle(chat: LockedChat, reminder: Reminder, state: ReminderState): Promise<void> {
  const isSpent =
    !reminder.nextAt && !reminder.source && (reminder.state === 'scheduled' || reminder.state === 'failed');
  if (isSpent) await dbOf(chat).updateTable('reminders').set({ state }).where('id', '=', reminder.id).execute();
}

async function saidWithinADay(store: Store, reminder: Reminder, outcome: string): Promise<boolean> {
  const same = runsOf(store, reminder.id).select('id').where('outcome', '=', outcome);
  return (await same.where('createdAt', '>', new Date(Date.now() - DAY_MS)).executeTakeFirst()) !== undefined;
}

/** Sends a scheduled task's answer under its heading, unless it has nothing to say. */
export async function answerRun(chat: LockedChat, task: Task, text: string): Promise<boolean> {
  const found = await findRun(chat, { taskId: task.id });
  if (!found) return false;

  const { run, reminder } = found;
  const isHeartbeat = reminder.kind === 'heartbeat';
  const outcome = withoutNul(shorten(chat.oversight.mask(text), MAX_OUTCOME_CHARS));
  const isNothing = run.mayBeSilent && isNothingToSay(reminder, text);
  const isStale = isHeartbeat && (await saidWithinADay(chat, reminder, outcome));
  // Someone who wrote into the task is owed a reply.
  if ((isNothing || isStale) && !(await hasMessage(chat, task.id))) return true;

  const place = audienceOf(chat, run, task);
  await say(chat, place, 'answer', {
    text: `${headingOf(reminder, run)}\n\n${isNothing ? 'Nothing has changed.' : text}`,
  });
  await passOnOutsideContent(chat, task, place);
  await updateRun(chat, run, { outcome, state: 'done', untoldIn: run.isApart ? place.conversationId : null });
  return true;
}

/** Not a trigger's, since each of those had events of its own. */
async function supersedeDeadRuns(chat: LockedChat, reminder: Reminder, latest: Run): Promise<void> {
  if (reminder.source) return;
  const dead = runsOf(chat, reminder.id).selectAll().where('state', '=', 'dead');
  for (const run of await dead.where('id', '!=', latest.id).execute()) {
    await updateRun(chat, run, { state: 'failed' });
    await settleTicket(chat, ticketOf(run), 'A later run took its place.');
  }
}

export async function closeRun(chat: LockedChat, task: Task, state: 'done' | 'failed' | 'stopped'): Promise<void> {
  const found = await findRun(chat, { taskId: task.id });
  if (!found) return;

  const { run, reminder } = found;
  // `failRun` has done the rest, while its task was still open and so held back the next run.
  if (state === 'failed') return queuePending(chat, reminder);
  const ending =
    state === 'done' && run.state === 'done'
      ? {}
      : ({ outcome: null, state: state === 'done' ? 'silent' : state } as const);
  await updateRun(chat, run, { ...ending, checkAt: null });
  await settleTicket(chat, ticketOf(run), 'It was tried again.');
  if (state === 'done') await supersedeDeadRuns(chat, reminder, run);
  await concludeSingle(chat, reminder, state === 'done' ? 'completed' : 'cancelled');
  await queuePending(chat, reminder);
}

/** Returns whether this failure was the one that paused it. */
async function pauseIfFailing(chat: LockedChat, reminder: Reminder): Promise<boolean> {
  const latest = await runsOf(chat, reminder.id)
    .select('state')
    .where('state', 'not in', IDLE)
    .limit(FAILURES_BEFORE_PAUSE)
    .execute();
  const failures = latest.filter(({ state }) => state === 'dead' || state === 'failed').length;
  if (!goesOn(reminder) || failures < FAILURES_BEFORE_PAUSE) return false;
  await revise(chat, reminder, { state: 'paused', nextAt: null });
  return true;
}

/** Tells the user of a scheduled task's failure, and of what happens next. False if the task has no run. */
export async function failRun(chat: LockedChat, task: Task, trouble: Trouble, explanation: string): Promise<boolean> {
  const found = await findRun(chat, { taskId: task.id });
  if (!found || found.reminder.state === 'cancelled') {
    if (found) await updateRun(chat, found.run, { state: 'failed', outcome: trouble.cause, checkAt: null });
    return false;
  }

  const { run, reminder } = found;
  const place = audienceOf(chat, run, task);
  const report = `${headingOf(reminder, run)}\n\n${explanation}`;
  await settleTicket(chat, ticketOf(run), 'It was tried again.');

  if (trouble.passing && !run.wasRerun) {
    const checkAt = new Date(Date.now() + RERUN_AFTER_MS);
    await updateRun(chat, run, { state: 'retrying', outcome: trouble.cause, checkAt });
    await say(chat, place, 'note', { text: `${report}\n\nI will try again in ${describeSpan(RERUN_AFTER_MS)}.` });
    return true;
  }

  await updateRun(chat, run, { state: 'dead', outcome: trouble.cause, checkAt: null });
  await supersedeDeadRuns(chat, reminder, run);
  await concludeSingle(chat, reminder, 'failed');
  const pause = `It has failed ${FAILURES_BEFORE_PAUSE} times in a row, so I paused it. Resume it in your reminders.`;
  await say(chat, place, 'failure', {
    text: (await pauseIfFailing(chat, reminder)) ? `${report}\n\n${plain(pause)}` : report,
    buttons: [button('Retry', 'reminder', run.id, 'retry'), button('Cancel', 'reminder', run.id, 'cancel')],
    ticket: ticketOf(run),
  });
  return true;
}

/** For a message that its channel refused for good. If it was a text reminder, that run has failed. */
export async function failSentRun(chat: LockedChat, outboxId: number, cause: string): Promise<void> {
  const [ticket] = await openTickets(chat, chat.id, { kind: 'reminder', outboxId });
  const found = ticket && (await findRun(chat, { id: ticket.subjectId }));
  if (found?.run.state !== 'sent') return;

  const { run, reminder } = found;
  await updateRun(chat, run, { state: 'failed', outcome: withoutNul(cause), untoldIn: null });
  if (reminder.state === 'completed') await revise(chat, reminder, { state: 'failed' });
  await pauseIfFailing(chat, reminder);
}
