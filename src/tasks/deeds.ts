// Models claim work that they did not do. So a task's closing record comes from its calls.
import { sql } from 'kysely';
import type { Deeds } from '../contracts/tasks.ts';
import type { CallResult } from '../contracts/transcript.ts';
import { dbOf, type Store } from '../store/database.ts';
import { oneLine } from '../text/markdown.ts';
import { BRANCH } from './activity.ts';
import { noteConnections, outcomeIn, updateCall } from './calls.ts';
import type { LockedChat } from './change.ts';
import type { Task } from './place.ts';

const MAX_ITEMS = 8;
const MAX_ITEM_CHARS = 120;

function listed(all: string[], total?: number): Deeds['files'] {
  const alike = [...Map.groupBy(all, (item) => item)];
  const items = alike
    .slice(0, MAX_ITEMS)
    .map(([item, { length }]) => oneLine(length > 1 ? `${length}× ${item}` : item, MAX_ITEM_CHARS));
  return { total: total ?? alike.length, items };
}

/** A background command's call says only that it started. For the record, its end counts. */
export async function noteEndOfJob(chat: LockedChat, jobId: string, end: CallResult): Promise<void> {
  await updateCall(chat, jobId, { outcome: outcomeIn(end) });
  await noteConnections(chat, jobId, end.connections);
}

/** Those of a task and of all below it that ran, and can have changed something. */
function effectsOf(store: Store, taskId: string) {
  return dbOf(store)
    .selectFrom('calls')
    .where(sql<boolean>`task_id = any(array(select unnest(${BRANCH}) from tasks where id = ${taskId}))`)
    .where('outcome', '!=', 'not_run')
    .where(
      sql<boolean>`(look->>'shownAs' in ('command', 'diff') or coalesce(look->>'sends', look->>'acts') is not null)`,
    );
}

/** When the first of those began. Null if there is none. */
export async function firstEffectOf(store: Store, taskId: string): Promise<Date | null> {
  const first = effectsOf(store, taskId).select((eb) => eb.fn.min('claimedAt').as('at'));
  return (await first.executeTakeFirstOrThrow()).at;
}

/** Undefined if there is nothing to tell. Without a look at the workspace, only the file tools' changes are known. */
export async function deedsOf(store: Store, { id, files }: Pick<Task, 'id' | 'files'>): Promise<Deeds | undefined> {
  const calls = await effectsOf(store, id)
    .select(['tool', 'look', 'outcome', sql<string>`left(subject, 500)`.as('subject')])
    .orderBy('claimedAt')
    .execute();
  const effects = calls.map(({ tool, look: { shownAs, sends }, outcome, subject }) => {
    const isEdit = shownAs === 'diff' && !sends;
    const isCommand = shownAs === 'command' && !sends;
    return { name: isEdit || isCommand ? subject : `${tool} ${subject}`.trim(), isEdit, isCommand, sends, outcome };
  });
  const named = (which: (effect: (typeof effects)[number]) => boolean | undefined) =>
    effects.filter(which).map(({ name }) => name);

  const written = named(({ isEdit, outcome }) => isEdit && outcome === 'ok');
  // Tests that failed, and passed once the code was mended, have not failed.
  const lastOutcomes = new Map(effects.map(({ name, outcome }) => [name, outcome]));
  const failed = named(
    ({ name, isEdit, isCommand, outcome }) =>
      !isEdit && outcome === 'failed' && !(isCommand && lastOutcomes.get(name) === 'ok'),
  );
  const deeds = {
    files: files ? listed(files.paths, files.total) : listed([...new Set(written)]),
    failed: listed(failed),
    sent: listed(named(({ sends, outcome }) => sends && outcome === 'ok')),
    unknown: listed(named(({ outcome }) => outcome === 'unknown')),
  };
  return Object.values(deeds).some(({ total }) => total > 0) ? deeds : undefined;
}
