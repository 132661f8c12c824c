// Starts a run: sends the text, or queues the task.
import type { ReminderSettings } from '../config/sections/reminder.ts';
import {
  addConversation,
  button,
  entitle,
  isSleepingIn,
  type LockedChat,
  liveTasksOf,
  markOutsideContent,
  placeOfChat,
  queueRun,
  readInputs,
  say,
  stopQuietly,
} from '../tasks/index.ts';
import { shorten } from '../text/markdown.ts';
import { concludeSingle, MAX_OUTCOME_CHARS } from './endings.ts';
import { queuePending, requeuePending, takePending } from './events/queue.ts';
import { isAwaited, type OutsideEvent } from './events/rows.ts';
import { eventsForRecord, eventsForUser } from './events/wording.ts';
import { heartbeatRequest, taskRequest, textOf } from './messages.ts';
import { findRun, type Reminder, type Run, runsOf, tellsOfEvents, ticketOf, updateRun } from './rows.ts';
import { titleOf } from './wording.ts';
import { MINUTE_MS } from './zone.ts';

const LONG_WAIT_MS = 2 * MINUTE_MS;

/** Seconds, by the argument of their button. */
export const SNOOZES = new Map([
  ['10 min', 600],
  ['1 h', 3600],
]);

export async function startRun(chat: LockedChat, reminder: Reminder, run: Run, settings: ReminderSettings) {
  const isItsTurn = reminder.source && reminder.state === 'scheduled' && !(await isAwaited(chat, reminder));
  const events = isItsTurn ? await takePending(chat, run) : [];
  if (reminder.source && events.length === 0) return requeuePending(chat, reminder);

  if (reminder.kind !== 'heartbeat') await entitle(chat, chat.conversationId, titleOf(reminder));
  await (reminder.kind === 'text'
    ? sendText(chat, reminder, run, events)
    : queue(chat, reminder, run, events, settings));
}

async function sendText(chat: LockedChat, reminder: Reminder, run: Run, events: OutsideEvent[]): Promise<void> {
  const snoozes = [...SNOOZES.keys()].map((span) => button(`Snooze ${span}`, 'reminder', run.id, span));
  const buttons = [button('Done', 'reminder', run.id, 'done'), ...snoozes];
  const text = reminder.source ? eventsForUser(reminder, events) : textOf(reminder, run);
  await say(chat, placeOfChat(chat), 'note', { text, buttons, ticket: ticketOf(run) });

  const told = reminder.source ? eventsForRecord(reminder, events) : reminder.text;
  const outcome = shorten(chat.oversight.mask(told), MAX_OUTCOME_CHARS);
  await updateRun(chat, run, { state: 'sent', outcome, untoldIn: chat.conversationId });
  if (tellsOfEvents(reminder)) await markOutsideContent(chat, chat.conversationId);
  await concludeSingle(chat, reminder, 'completed');
  await queuePending(chat, reminder);
}

function lastReportOf(chat: LockedChat, reminder: Reminder): Promise<Run | undefined> {
  return runsOf(chat, reminder.id).selectAll().where('state', '=', 'done').executeTakeFirst();
}

function labelsOf(reminder: Reminder) {
  const shown = `${reminder.source ? 'Task for an event' : 'Scheduled task'}: ${reminder.text}`;
  return { shown, title: titleOf(reminder, 300) };
}

async function queue(
  chat: LockedChat,
  reminder: Reminder,
  run: Run,
  events: OutsideEvent[],
  settings: ReminderSettings,
) {
  const isHeartbeat = reminder.kind === 'heartbeat';
  const mayBeSilent = reminder.timing.kind !== 'once';
  // A heartbeat is neither to pay for the chat's history nor to add to it. And a task that sleeps may do so for a week.
  const isApart = isHeartbeat || (await isSleepingIn(chat, chat.conversationId));
  const conversationId = isApart ? await addConversation(chat) : chat.conversationId;
  const request = isHeartbeat
    ? heartbeatRequest(reminder, await lastReportOf(chat, reminder))
    : taskRequest(reminder, { ...run, mayBeSilent }, events, settings.REMINDER_SILENT_NO_CHANGE_ENABLED);
  if (reminder.source) await markOutsideContent(chat, conversationId);

  const { personId, alsoFor } = reminder;
  const isQuiet = isHeartbeat || !settings.REMINDER_AGENT_PROGRESS_ENABLED;
  const input = { sourceId: `reminder/${run.id}`, text: request, ...labelsOf(reminder) };
  const task = await queueRun(chat, { conversationId, personId, alsoFor, isQuiet }, input);

  const checkAt = task.state === 'open' ? null : new Date(Date.now() + LONG_WAIT_MS);
  await updateRun(chat, run, { state: 'running', taskId: task.id, mayBeSilent, isApart, checkAt });
}

/** Runs that were queued before the conversation's task fell asleep start afresh, each in a conversation of its own. */
export async function setRunsApart(chat: LockedChat, conversationId: string): Promise<void> {
  if (!(await isSleepingIn(chat, conversationId))) return;
  for (const queued of await liveTasksOf(chat, chat.id)) {
    if (queued.state !== 'queued' || queued.conversationId !== conversationId) continue;
    const [found, [request]] = [await findRun(chat, { taskId: queued.id }), await readInputs(chat, queued.id)];
    // One that is being retried has its steps in this conversation.
    if (!found || request?.turn !== null) continue;

    const { personId, alsoFor, isQuiet } = queued;
    const values = { conversationId: await addConversation(chat), personId, alsoFor, isQuiet };
    if (found.reminder.source) await markOutsideContent(chat, values.conversationId);
    const input = { sourceId: `${request.sourceId}/apart`, text: request.text, ...labelsOf(found.reminder) };
    const task = await queueRun(chat, values, input);
    await updateRun(chat, found.run, { taskId: task.id, isApart: true, checkAt: null });
    await stopQuietly(chat, queued);
  }
}
