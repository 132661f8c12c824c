import { sql } from 'kysely';
import type { Logger } from '../contracts/logger.ts';
import { dbOf, type Store } from '../store/database.ts';
import type { Nudge } from './change.ts';

const INTERVAL_MS = 30_000;
const SOONEST_MS = 1000;

/**
 * Everything that Postgres says should be under way, which a sleeping task is not. Stops come first, as their jobs may
 * still be running. Only the first sweep wakes tasks outright: later ones look first.
 */
export async function owedNudges(store: Store, isFirstSweep: boolean): Promise<Nudge[]> {
  const { rows } = await sql<Nudge>`
    select 'halt' as kind, id, 1 as rank from halts
    union all select ${isFirstSweep ? 'wake' : 'expect-working'}, id, 2 from tasks where state = 'open' and not asleep
    union all select distinct 'expect-delivered', chat_id, 3 from outbox where state = 'pending'
    union all select distinct 'flush', chat_id, 4 from calls join tasks on tasks.id = task_id
      where unflushed_in is not null and result is not null
    order by rank`.execute(dbOf(store));
  return rows;
}

export async function hasUnsent(store: Store, chatId: string): Promise<boolean> {
  const unsent = sql`select from outbox where chat_id = ${chatId} and state = 'pending' limit 1`;
  return (await unsent.execute(dbOf(store))).rows.length > 0;
}

/** In random order. */
export async function sleepingTaskIds(store: Store, most?: number): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    select id from tasks where state = 'open' and asleep order by random() limit ${most ?? null}`.execute(dbOf(store));
  return rows.map(({ id }) => id);
}

/** `ids` come from Temporal, where anyone may have named a workflow anything. */
export async function openAmong(store: Store, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const open = sql<{ id: string }>`select id from tasks where state = 'open' and id::text = any(${ids})`;
  return (await open.execute(dbOf(store))).rows.map(({ id }) => id);
}

/** Those that may have an activity under way. A task that a timer has woken is still marked as asleep. */
export async function tasksAtWork(store: Store): Promise<{ id: string }[]> {
  const { rows } = await sql<{ id: string }>`
    select id from tasks where state = 'open' and (not asleep or not exists (
      select from calls where task_id = tasks.id and result is null and waiting
    ))`.execute(dbOf(store));
  return rows;
}

interface Sweeper {
  /** Brings the next sweep forward, after something was seen to go wrong: less so each time in a row. */
  hurry(): void;
  stop(): Promise<void>;
}

/** Sweeps now and from then on at intervals, never twice at once. A long sweep should end early once it is `stopping`. */
export function startSweeper(sweep: (isFirst: boolean, stopping: AbortSignal) => Promise<void>, log: Logger): Sweeper {
  const stopping = new AbortController();
  let isFirst = true;
  let sweptAt = Number.NEGATIVE_INFINITY;
  let isHurried = false;
  let hurriedMs = SOONEST_MS;
  let sweeping: Promise<void> | undefined;

  function hurry(): void {
    isHurried = true;
  }

  async function sweepOnce(): Promise<void> {
    isHurried = false;
    try {
      await sweep(isFirst, stopping.signal);
      isFirst = false;
    } catch (error) {
      log.warn({ err: error }, 'A sweep failed');
      hurry();
    }
    hurriedMs = isHurried ? Math.min(INTERVAL_MS, hurriedMs * 2) : SOONEST_MS;
    sweptAt = performance.now();
    sweeping = undefined;
  }

  function sweepIfDue(): void {
    if (!sweeping && performance.now() - sweptAt >= (isHurried ? hurriedMs : INTERVAL_MS)) sweeping = sweepOnce();
  }

  const timer = setInterval(sweepIfDue, SOONEST_MS);
  sweepIfDue();
  return {
    hurry,
    async stop() {
      clearInterval(timer);
      stopping.abort();
      await sweeping;
    },
  };
}
