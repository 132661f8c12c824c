import type { Db } from '../store/database.ts';

/** Whether any task, background job, stop or delivery has yet to end. */
export async function hasWork(db: Db): Promise<boolean> {
  const found = await db
    .selectFrom('tasks')
    .select('chatId')
    .where('state', 'in', ['open', 'queued'])
    .unionAll(db.selectFrom('backgroundJobs').select('chatId').where('state', '=', 'running'))
    .unionAll(db.selectFrom('halts').select('chatId'))
    .unionAll(db.selectFrom('outbox').select('chatId').where('state', '=', 'pending'))
    .limit(1)
    .executeTakeFirst();
  return found !== undefined;
}
