import type { Db } from '../store/database.ts';
import type { BotStore } from './bot.ts';

/** It is kept among the credentials, as most of it lets its holder write to somebody. */
export function botStore(db: Db, bot: string): BotStore {
  const nameOf = (key: string) => `bot/${bot}/${key}`;
  return {
    async read(key) {
      const row = await db.selectFrom('credentials').select('value').where('name', '=', nameOf(key)).executeTakeFirst();
      return row?.value;
    },
    async write(key, value) {
      const name = nameOf(key);
      if (value === undefined) return void (await db.deleteFrom('credentials').where('name', '=', name).execute());
      await db
        .insertInto('credentials')
        .values({ name, value })
        .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
        .execute();
    },
  };
}
