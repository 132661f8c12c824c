import { assureMay } from '../access/may.ts';
import { json } from '../store/columns.ts';
import { type LockedChat, openTickets, settleTicket } from '../tasks/index.ts';
import { dismissRun, retryRun } from './dead-letters.ts';
import {
  deadRunOf,
  findRun,
  goesOn,
  insertReminder,
  type Reminder,
  type Run,
  tellsOfEvents,
  ticketOf,
} from './rows.ts';
import { SNOOZES } from './start.ts';
import { afterDelay } from './when.ts';

async function onText(chat: LockedChat, reminder: Reminder, run: Run, choice: string) {
  const delaySecs = SNOOZES.get(choice);
  if (!delaySecs && choice !== 'done') return undefined;
  if (delaySecs) {
    // A reminder of its own leaves the schedule of one that repeats as it is.
    const nextAt = afterDelay(Date.now(), delaySecs);
    const timing = json({ kind: 'once', at: nextAt.toISOString() } as const);
    const text = run.outcome ?? '';
    await insertReminder(chat, {
      personId: chat.actor.id,
      kind: 'text',
      text,
      timing,
      zone: reminder.zone,
      quotesEvent: tellsOfEvents(reminder),
      catchUp: true,
      nextAt,
    });
  }
  const outcome = delaySecs ? `Snoozed for ${choice}.` : 'Done.';
  await settleTicket(chat, ticketOf(run), outcome);
  return outcome;
}

async function onDeadLetter(chat: LockedChat, reminder: Reminder, run: Run, choice: string) {
  if (choice !== 'retry' && choice !== 'cancel') return undefined;
  assureMay(chat.actor, 'manage', reminder);
  if (choice === 'retry') {
    await retryRun(chat, reminder, run);
    return 'Trying again.';
  }
  const outcome = goesOn(reminder) ? 'This run is cancelled. The reminder goes on.' : 'Cancelled.';
  await dismissRun(chat, reminder, run, outcome);
  return outcome;
}

/** Done and Snooze under a text, or Retry and Cancel under a failure. */
export async function pressOnRun(chat: LockedChat, id: string, choice = ''): Promise<string | undefined> {
  const [ticket] = await openTickets(chat, chat.id, ticketOf({ id }));
  const found = ticket && (await findRun(chat, { id }));
  if (!found) return undefined;

  const { run, reminder } = found;
  if (run.state === 'sent') return onText(chat, reminder, run, choice);
  if (!(await deadRunOf(chat, reminder.id, id))) return undefined;
  return onDeadLetter(chat, reminder, run, choice);
}
