// Starts a run: sends the text, or queues the task. Callers hold the chat's lock.
import { inheritWriters } from '../../access/rights.ts';
import type { ReminderSettings } from '../../config/sections/reminder.ts';
import type { Change } from '../change.ts';
import { type Chat, placeOfChat } from '../chats.ts';
import { entitle } from '../intake/submit.ts';
import { queueTask } from '../lifecycle.ts';
import { say } from '../outbox.ts';
import { button } from '../tickets/buttons.ts';
import { concludeSingle } from './endings.ts';
import { heartbeatRequest, taskRequest, textOf } from './messages.ts';
import { type Reminder, type Run, runsOf, ticketOf, updateRun } from './rows.ts';
import { titleOf } from './wording.ts';
import { MINUTE_MS } from './zone.ts';

const LONG_WAIT_MS = 2 * MINUTE_MS;

/** Seconds, by the argument of their button. */
export const SNOOZES = new Map([
  ['10 min', 600],
  ['1 h', 3600],
]);

export async function startRun(change: Change, chat: Chat, reminder: Reminder, run: Run, settings: ReminderSettings) {
  if (reminder.kind !== 'heartbeat') await entitle(change.db, placeOfChat(chat), titleOf(reminder));
  await (reminder.kind === 'text' ? send(change, chat, reminder, run) : queue(change, chat, reminder, run, settings));
}

async function send(change: Change, chat: Chat, reminder: Reminder, run: Run): Promise<void> {
  const snoozes = [...SNOOZES.keys()].map((span) => button(`Snooze ${span}`, 'reminder', run.id, span));
  const buttons = [button('Done', 'reminder', run.id, 'done'), ...snoozes];
  await say(change, placeOfChat(chat), 'note', { text: textOf(reminder, run), buttons, ticket: ticketOf(run) });
  await updateRun(change, run, { state: 'sent', outcome: reminder.text, untoldIn: chat.conversationId });
  await concludeSingle(change, reminder, 'completed');
}

/** A heartbeat gets an empty conversation, so that it neither pays for the chat's history nor adds to it. */
async function prepareHeartbeat({ db }: Change, reminder: Reminder) {
  const conversationId = crypto.randomUUID();
  await db.insertInto('conversations').values({ id: conversationId, chatId: reminder.chatId }).execute();
  const lastReport = await runsOf(db, reminder.id).selectAll().where('state', '=', 'done').executeTakeFirst();
  return { conversationId, request: heartbeatRequest(reminder, lastReport) };
}

async function queue(change: Change, chat: Chat, reminder: Reminder, run: Run, settings: ReminderSettings) {
  const isHeartbeat = reminder.kind === 'heartbeat';
  const mayBeSilent = isHeartbeat || (settings.REMINDER_SILENT_NO_CHANGE_ENABLED && reminder.timing.kind !== 'once');
  const { conversationId, request } = isHeartbeat
    ? await prepareHeartbeat(change, reminder)
    : { conversationId: chat.conversationId, request: taskRequest(reminder, { ...run, mayBeSilent }) };

  const place = { chatId: chat.id, conversationId, taskId: crypto.randomUUID() };
  const input = { sourceId: ticketOf(run), kind: 'notice' } as const;
  change.emit(place, {
    type: 'input',
    ...input,
    text: `Scheduled task: ${reminder.text}`,
    author: 'Holdfast',
    files: [],
  });

  const { personId } = reminder;
  const scheduled = settings.REMINDER_AGENT_PROGRESS_ENABLED && !isHeartbeat ? 'shown' : 'quiet';
  const isOpen = await queueTask(change, place, { personId, scheduled });
  await inheritWriters(change.db, place.taskId, reminder.alsoFor);
  await change.db
    .insertInto('inputs')
    .values({ ...input, taskId: place.taskId, personId, text: request })
    .execute();

  const checkAt = isOpen ? null : new Date(Date.now() + LONG_WAIT_MS);
  await updateRun(change, run, { state: 'running', taskId: place.taskId, mayBeSilent, checkAt });
}
