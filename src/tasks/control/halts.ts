import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { Db } from '../../store/database.ts';
import type { Workflows } from '../../temporal/workflows.ts';
import type { Change } from '../change.ts';

/** Records that jobs must be killed and a task's workflow cancelled. It is carried out even after a crash. */
export async function halt(
  change: Change,
  target: { chatId: string; taskId?: string; jobIds: string[] },
): Promise<void> {
  if (!target.taskId && target.jobIds.length === 0) return;
  const id = crypto.randomUUID();
  await change.db
    .insertInto('halts')
    .values({ id, ...target })
    .execute();
  change.nudge('halt', id);
}

export async function carryOutHalt(db: Db, workflows: Workflows, sandbox: Sandbox, haltId: string): Promise<void> {
  const target = await db.selectFrom('halts').selectAll().where('id', '=', haltId).executeTakeFirst();
  if (!target) return;

  const workspace = sandbox.workspace(target.chatId);
  const kills = target.jobIds.map((jobId) => workspace.job(jobId).kill());
  await Promise.all([...kills, target.taskId && workflows.cancelTask(target.taskId)]);
  await db.deleteFrom('halts').where('id', '=', haltId).execute();
}
