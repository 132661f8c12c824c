import { sql } from 'kysely';
import type { Credentials } from '../contracts/credentials.ts';
import type { Db } from './database.ts';

async function read(db: Db, name: string): Promise<string | undefined> {
  const row = await db.selectFrom('credentials').select('value').where('name', '=', name).executeTakeFirst();
  return row?.value;
}

export function storedCredentials(db: Db): Credentials {
  return {
    read: (name) => read(db, name),
    update: (name, change) =>
      db.transaction().execute(async (tx) => {
        // A refresh waits for its server with the lock held. The lock is advisory, as there may be no row yet.
        await sql`set local idle_in_transaction_session_timeout = '2min'`.execute(tx);
        await sql`select pg_advisory_xact_lock(hashtext(${`credential ${name}`}))`.execute(tx);
        const value = await change(await read(tx, name));
        await tx
          .insertInto('credentials')
          .values({ name, value })
          .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
          .execute();
        return value;
      }),
  };
}
