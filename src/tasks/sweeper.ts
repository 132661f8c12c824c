import { sql } from 'kysely';
import type { Logger } from '../contracts/logger.ts';
import type { Db } from '../store/database.ts';
import type { Nudge } from './change.ts';

const INTERVAL_MS = 30_000;
const HURRIED_MS = 1000;

/** Everything that Postgres says should be under way. Stops come first, as their jobs may still be running. */
export async function owedNudges(db: Db): Promise<Nudge[]> {
  const { rows } = await sql<Nudge>`
    select 'halt' as kind, id, 1 as rank from halts
    union all select 'wake', id, 2 from tasks where state = 'open'
    union all select distinct 'deliver', chat_id, 3 from outbox where state = 'pending'
    union all select 'watch-job', id, 4 from background_jobs where state = 'running'
    order by rank`.execute(db);
  return rows;
}

export interface Sweeper {
  /** Brings the next sweep forward, after something was seen to go wrong. */
  hurry(): void;
  stop(): Promise<void>;
}

/** Sweeps now and from then on at intervals, never twice at once. */
export function startSweeper(sweep: () => Promise<void>, log: Logger): Sweeper {
  let dueAt = 0;
  let sweeping: Promise<void> | undefined;

  function hurry(): void {
    dueAt = Math.min(dueAt, performance.now());
  }

  function sweepIfDue(): void {
    if (sweeping || performance.now() < dueAt) return;
    dueAt = performance.now() + INTERVAL_MS;
    sweeping = sweep()
      .catch((error: unknown) => {
        log.warn({ err: error }, 'A sweep failed');
        hurry();
      })
      .finally(() => {
        sweeping = undefined;
      });
  }

  const timer = setInterval(sweepIfDue, HURRIED_MS);
  sweepIfDue();
  return {
    hurry,
    async stop() {
      clearInterval(timer);
      await sweeping;
    },
  };
}
