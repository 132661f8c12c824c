import type { Db } from '../store/database.ts';
import { spendKey } from './keys.ts';

const WITH_A_PERSON = ['chats', 'tasks', 'inputs', 'backgroundJobs', 'usage', 'reminders'] as const;

/**
 * Makes a messenger's account the person's whose code this is, and admits it. What it did as someone known only from
 * that messenger becomes theirs. Returns them, or undefined for a code that is not valid. Call it in a transaction.
 */
export async function linkIdentity(
  db: Db,
  identity: { channel: string; externalId: string; address: string },
  code: string,
) {
  const { channel, externalId, address } = identity;
  const personId = (await spendKey(db, 'link', code.toUpperCase()))?.personId;
  if (!personId) return undefined;

  const before = await db
    .selectFrom('identities')
    .innerJoin('people', 'people.id', 'personId')
    .select(['id', 'login', 'isOwner', 'timeZone'])
    .where((eb) => eb.and({ channel, externalId }))
    .executeTakeFirst();
  await db
    .updateTable('chats')
    .set({ personId })
    .where((eb) => eb.and({ channel, address }))
    .execute();
  if (before && !before.login && !before.isOwner) {
    for (const table of WITH_A_PERSON)
      await db.updateTable(table).set({ personId }).where('personId', '=', before.id).execute();
    await db
      .updateTable('people')
      .set({ timeZone: before.timeZone })
      .where('id', '=', personId)
      .where('timeZone', 'is', null)
      .execute();
  }

  await db
    .insertInto('identities')
    .values({ channel, externalId, personId, admitted: false, linked: true })
    .onConflict((conflict) => conflict.columns(['channel', 'externalId']).doUpdateSet({ personId, linked: true }))
    .execute();
  return db.selectFrom('people').select(['id', 'name']).where('id', '=', personId).executeTakeFirstOrThrow();
}

/**
 * The messenger's account becomes a person of its own again, let in only if the allow-list says so. The chat stays
 * with the one who unlinks and loses its address, so that a lost phone keeps neither the history nor the files.
 */
export async function unlinkIdentity(
  db: Db,
  personId: string,
  identity: { channel: string; externalId: string },
): Promise<boolean> {
  const ofThem = { ...identity, personId, linked: true };
  if (
    !(await db
      .selectFrom('identities')
      .select('personId')
      .where((eb) => eb.and(ofThem))
      .forUpdate()
      .executeTakeFirst())
  )
    return false;

  const id = crypto.randomUUID();
  await db.insertInto('people').values({ id, name: identity.externalId, role: 'member' }).execute();
  await db
    .updateTable('identities')
    .set({ personId: id, linked: false })
    .where((eb) => eb.and(ofThem))
    .execute();

  const chat = await db
    .updateTable('chats')
    .set({ address: null })
    .where((eb) => eb.and({ channel: identity.channel, address: identity.externalId, personId }))
    .returning('id')
    .executeTakeFirst();
  if (chat) await db.deleteFrom('outbox').where('chatId', '=', chat.id).execute();
  return true;
}
