import { sql } from 'kysely';
import type { Role } from '../contracts/access.ts';
import { type Db, dbOf, type Store, withoutNul } from '../store/database.ts';

export interface Person {
  id: string;
  name: string;
  role: Role;
}

/** The admin who runs this install. The API token and the terminal act for them. */
export async function ensureOwner(db: Db) {
  await db
    .insertInto('people')
    .values({ id: crypto.randomUUID(), name: 'Owner', role: 'admin', isOwner: true })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return db.selectFrom('people').select(['id', 'login']).where('isOwner', '=', true).executeTakeFirstOrThrow();
}

/**
 * Makes a channel's admitted identities those of its allow-list. Someone taken off it keeps their records, and
 * someone with an account keeps its role. Returns whether anyone at all is let in.
 */
export function applyAllowList(db: Db, channel: string, roles: Map<string, Role>): Promise<boolean> {
  return db.transaction().execute(async (tx) => {
    const known = await tx
      .updateTable('identities')
      .set({ admitted: false })
      .where('channel', '=', channel)
      .returning(['externalId', 'personId', 'linked'])
      .execute();
    if (roles.size === 0) return known.some(({ linked }) => linked);

    const personIds = new Map(known.map(({ externalId, personId }) => [externalId, personId]));
    const externalIds = [...roles.keys()];
    const ids = externalIds.map((externalId) => personIds.get(externalId) ?? crypto.randomUUID());
    // As arrays, since a statement takes only 65,535 values.
    const listed = sql`unnest(${ids}::uuid[], ${externalIds}::text[], ${[...roles.values()]}::text[])
      as listed (id, external_id, role)`;
    await sql`
      insert into people (id, name, role) select id, external_id, role from ${listed}
      on conflict (id) do update set role = excluded.role
      where people.login is null and not people.is_owner and people.role <> excluded.role`.execute(tx);
    await sql`
      insert into identities (channel, external_id, person_id, admitted) select ${channel}, external_id, id, true from ${listed}
      on conflict (channel, external_id) do update set admitted = true`.execute(tx);
    return true;
  });
}

/** The admitted person behind a sender, under the name that they go by now; undefined for a stranger. */
export async function identify(
  db: Db,
  channel: string,
  sender: { id: string; name: string },
): Promise<(Person & { linked: boolean }) | undefined> {
  const person = await db
    .selectFrom('identities')
    .innerJoin('people', 'people.id', 'personId')
    .select(['id', 'name', 'role', 'linked', 'login', 'isOwner'])
    .where('channel', '=', channel)
    .where('externalId', '=', sender.id)
    .where((eb) => eb.or({ admitted: true, linked: true }))
    .where('disabled', '=', false)
    .executeTakeFirst();
  const name = withoutNul(sender.name);
  if (!person || person.login || person.isOwner || person.name === name) return person;

  await db.updateTable('people').set({ name }).where('id', '=', person.id).execute();
  return { ...person, name };
}

export async function nameOfPerson(store: Store, id: string): Promise<string> {
  return (await dbOf(store).selectFrom('people').select('name').where('id', '=', id).executeTakeFirstOrThrow()).name;
}
