// Each bot's last failure to listen or to send. It is kept after the bot has recovered, and through restarts.
import type { Db } from './database.ts';
import { withoutNul } from './tables.ts';

export async function noteBotError(db: Db, bot: string, cause: string): Promise<void> {
  await db
    .updateTable('bots')
    .set({ lastError: withoutNul(cause), lastErrorAt: new Date() })
    .where('name', '=', bot)
    .execute();
}

export async function lastBotErrors(db: Db): Promise<Map<string, { cause: string; at: string }>> {
  const rows = await db
    .selectFrom('bots')
    .select(['name', 'lastError', 'lastErrorAt'])
    .where('lastError', 'is not', null)
    .$narrowType<{ lastError: string; lastErrorAt: Date }>()
    .execute();
  return new Map(
    rows.map(({ name, lastError, lastErrorAt }) => [name, { cause: lastError, at: lastErrorAt.toISOString() }]),
  );
}
