import type { Db } from './database.ts';

/** True for the first caller with this key. In a transaction, it ties the once-only claim to the work done there. */
export async function isFirstTime(db: Db, key: string): Promise<boolean> {
  const receipt = await db
    .insertInto('receipts')
    .values({ key })
    .onConflict((conflict) => conflict.doNothing())
    .returning('key')
    .executeTakeFirst();
  return receipt !== undefined;
}

export async function forgetReceipt(db: Db, key: string): Promise<void> {
  await db.deleteFrom('receipts').where('key', '=', key).execute();
}

export async function hasReceipt(db: Db, key: string): Promise<boolean> {
  return (await db.selectFrom('receipts').select('key').where('key', '=', key).executeTakeFirst()) !== undefined;
}
