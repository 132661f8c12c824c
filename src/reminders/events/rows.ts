import type { Selectable } from 'kysely';
import { dbOf, type Store, type Tables } from '../../store/database.ts';
import { ACTIVE, type Reminder } from '../rows.ts';

/** The most that one run, or one wait, is given. */
export const MAX_JOINED = 50;

export type OutsideEvent = Selectable<Tables['outsideEvents']>;

export function eventsOf(store: Store, reminderId: string) {
  return dbOf(store).selectFrom('outsideEvents').where('reminderId', '=', reminderId);
}

export function pendingOf(store: Store, reminderId: string) {
  return eventsOf(store, reminderId).where('state', '=', 'pending').orderBy('id');
}

export function waitersOf(store: Store, reminderId: string) {
  return dbOf(store)
    .selectFrom('eventWaits')
    .innerJoin('calls', 'calls.id', 'callId')
    .select('eventWaits.taskId')
    .where('eventWaits.reminderId', '=', reminderId)
    .where('result', 'is', null);
}

/** Whether a task that waits has yet to come for a pending event. */
export async function isAwaited(store: Store, { id }: Reminder): Promise<boolean> {
  const waiter = await waitersOf(store, id)
    .innerJoin('tasks', 'tasks.id', 'eventWaits.taskId')
    .innerJoin('outsideEvents', 'outsideEvents.reminderId', 'eventWaits.reminderId')
    .where('outsideEvents.state', '=', 'pending')
    .whereRef('outsideEvents.createdAt', '>=', 'tasks.createdAt')
    .limit(1)
    .executeTakeFirst();
  return waiter !== undefined;
}

export function findEvent(store: Store, chatId: string, id: string): Promise<OutsideEvent | undefined> {
  return dbOf(store)
    .selectFrom('outsideEvents')
    .innerJoin('reminders', 'reminders.id', 'reminderId')
    .selectAll('outsideEvents')
    .where('chatId', '=', chatId)
    .where('outsideEvents.id', '=', id)
    .executeTakeFirst();
}

/** Those of a chat that have not ended. */
export function triggersIn(store: Store, chatId: string): Promise<Reminder[]> {
  return dbOf(store)
    .selectFrom('reminders')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('source', 'is not', null)
    .where('state', 'in', ACTIVE)
    .orderBy('createdAt')
    .execute();
}

export async function triggerNamed(store: Store, chatId: string, name: string): Promise<Reminder | undefined> {
  const isMeant = (trigger: Reminder) => trigger.id === name || trigger.name?.toLowerCase() === name.toLowerCase();
  return (await triggersIn(store, chatId)).find(isMeant);
}
