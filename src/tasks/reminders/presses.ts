import { Problem } from '../../contracts/problem.ts';
import { json } from '../../store/tables.ts';
import { findTicket, settleTicket } from '../outbox.ts';
import type { Presser } from '../tickets/press.ts';
import { dismissRun, retryRun } from './dead-letters.ts';
import { checkMayChange } from './manage.ts';
import { deadRunOf, findRun, insertReminder, type Reminder, type Run, ticketOf } from './rows.ts';
import { SNOOZES } from './start.ts';
import { afterDelay } from './when.ts';

async function onText({ change, person }: Presser, { chatId, zone }: Reminder, run: Run, choice: string) {
  const delaySecs = SNOOZES.get(choice);
  if (!delaySecs && choice !== 'done') return undefined;
  if (delaySecs) {
    // A reminder of its own leaves the schedule of one that repeats as it is.
    const nextAt = afterDelay(Date.now(), delaySecs);
    const timing = json({ kind: 'once', at: nextAt.toISOString() } as const);
    const text = run.outcome ?? '';
    await insertReminder(change, {
      chatId,
      personId: person.id,
      kind: 'text',
      text,
      timing,
      zone,
      catchUp: true,
      nextAt,
    });
  }
  const outcome = delaySecs ? `Snoozed for ${choice}.` : 'Done.';
  await settleTicket(change, chatId, ticketOf(run), outcome);
  return outcome;
}

async function onDeadLetter({ change, person }: Presser, reminder: Reminder, run: Run, choice: string) {
  if (choice !== 'retry' && choice !== 'cancel') return undefined;
  checkMayChange(person, reminder);
  if (choice === 'retry') {
    await retryRun(change, reminder, run);
    return 'Trying again.';
  }
  const outcome = reminder.nextAt ? 'This run is cancelled. The reminder goes on.' : 'Cancelled.';
  await dismissRun(change, reminder, run, outcome);
  return outcome;
}

/** Done and Snooze under a text, or Retry and Cancel under a failure. */
export async function pressOnRun(presser: Presser, id: string, choice = ''): Promise<string | undefined> {
  const { change, chat } = presser;
  const found = (await findTicket(change.db, chat.id, ticketOf({ id }))) && (await findRun(change.db, { id }));
  if (!found) return undefined;

  const { run, reminder } = found;
  if (run.state === 'sent') return onText(presser, reminder, run, choice);
  if ((await deadRunOf(change.db, reminder.id))?.id !== id) return undefined;
  return onDeadLetter(presser, reminder, run, choice).catch(messageOfProblem);
}

/** For `.catch`, where a refusal is itself the reply. */
export function messageOfProblem(error: unknown): string {
  if (error instanceof Problem) return error.message;
  throw error;
}
