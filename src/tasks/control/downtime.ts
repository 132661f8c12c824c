import { sql } from 'kysely';
import { duration } from '../../client/wording.ts';
import type { Db } from '../../store/database.ts';
import type { Change } from '../change.ts';
import { lockTask } from '../task-rows.ts';
import { pauseTask } from './pause.ts';

const LONG_MS = 24 * 3_600_000;

export async function noteAlive(db: Db): Promise<void> {
  await db.updateTable('install').set({ seenAt: sql`now()` }).execute();
}

/** Pauses every task that is under way, with `lead` as the start of the question to its user. */
export async function askBeforeGoingOn(change: Change, lead: string): Promise<void> {
  const open = change.db.selectFrom('tasks').select('id').where('state', '=', 'open').where('parentId', 'is', null);
  for (const { id } of await open.orderBy('chatId').execute()) {
    const task = await lockTask(change, id);
    const report = `⏸ **Paused.** ${lead} Things may have changed since. Shall I go on with this task?`;
    if (task?.state === 'open' && !task.pause) await pauseTask(change, task, { report, grant: {} });
  }
}

/** For the start of a service, before any work, and for each sweep. What was right a day ago may not be wanted now. */
export async function askAfterLongDowntime(change: Change): Promise<void> {
  const { downMs } = await change.db
    .selectFrom('install')
    .select(sql<number>`extract(epoch from now() - seen_at)::float8 * 1000`.as('downMs'))
    .forUpdate()
    .executeTakeFirstOrThrow();
  if (downMs > LONG_MS) await askBeforeGoingOn(change, `I was away for ${duration(downMs)}.`);
  await noteAlive(change.db);
}
