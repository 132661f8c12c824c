import { sql } from 'kysely';
import type { EventBody } from '../contracts/events.ts';
import type { Outgoing } from '../contracts/tasks.ts';
import type { Db } from '../store/database.ts';
import { json, withoutNul } from '../store/tables.ts';
import type { Change, Place } from './change.ts';

type Purpose = Extract<EventBody, { type: 'message' }>['purpose'];

/** Says something in a chat: as an event for everyone watching, and through the outbox where it has an address. */
export async function say(change: Change, place: Place, purpose: Purpose, message: Outgoing): Promise<void> {
  change.emit(place, { type: 'message', purpose, ...message });
  await post(change, place, message);
}

/** Sends to the chat's address alone, for what would mean nothing on another surface, such as a command's reply. */
export async function post(change: Change, place: Place, message: Outgoing): Promise<void> {
  const { rows } = await sql`
    insert into outbox (chat_id, conversation_id, task_id, message)
    select id, ${place.conversationId}, ${place.taskId ?? null}, ${json(message)}
    from chats where id = ${place.chatId} and address is not null
    returning id`.execute(change.db);
  if (rows.length > 0) change.nudge('deliver', place.chatId);
}

export type Delivery = NonNullable<Awaited<ReturnType<typeof nextDelivery>>>;

export function nextDelivery(db: Db, chatId: string) {
  return db
    .selectFrom('outbox')
    .innerJoin('chats', 'chats.id', 'outbox.chatId')
    .selectAll('outbox')
    .select(['channel', 'address'])
    .where('outbox.chatId', '=', chatId)
    .where('state', '=', sql.lit('pending'))
    .orderBy('outbox.id')
    .limit(1)
    .$narrowType<{ address: string }>()
    .executeTakeFirst();
}

export async function confirmPart(db: Db, delivery: Delivery, isLast: boolean): Promise<void> {
  await db
    .updateTable('outbox')
    .set({ partsSent: delivery.partsSent + 1, state: isLast ? 'sent' : 'pending', attempts: 0, cause: null })
    .where('id', '=', delivery.id)
    .where('partsSent', '=', delivery.partsSent)
    .execute();
}

export async function postponeDelivery(db: Db, delivery: Delivery, cause: string, notBefore: Date): Promise<void> {
  await db
    .updateTable('outbox')
    .set({ attempts: delivery.attempts + 1, cause: withoutNul(cause), notBefore })
    .where('id', '=', delivery.id)
    .execute();
}

export async function failDelivery(change: Change, delivery: Delivery, cause: string): Promise<void> {
  await change.db
    .updateTable('outbox')
    .set({ state: 'failed', cause: withoutNul(cause) })
    .where('id', '=', delivery.id)
    .execute();
  change.emit(delivery, { type: 'delivery_failed', cause });
}
