// Postgres's own ranking reads every match, and counts a common word as much as a rare one. So this sends a few
// probes instead: each word, each pair of neighbours, and all words together. A probe stops at a cap, and gives its
// passages the more points the fewer it found.
import { sql } from 'kysely';
import { PassageKind } from '../../contracts/knowledge.ts';
import type { Db } from '../../store/database.ts';
import { type Filter, matches } from './passages.ts';
import type { Scope } from './scope.ts';
import { toLexemes } from './words.ts';

const MAX_WORDS = 24;
const PROBE_CAP = 200;

export interface WordHit {
  number: number;
  /** How many of the query's words it has, and what share of them that is. */
  matched: number;
  share: number;
}

async function lexemesOf(db: Db, query: string): Promise<string[]> {
  const { rows } = await sql<{ lexeme: string }>`
    select lexeme from unnest(${toLexemes(query)}) order by positions[1]`.execute(db);
  // A long message says what it wants at its start or at its end.
  const lexemes = rows.map(({ lexeme }) => lexeme);
  return lexemes.toSpliced(MAX_WORDS / 2, Math.max(0, lexemes.length - MAX_WORDS));
}

/** The best first. Call it in a transaction. */
export async function searchWords(
  db: Db,
  scope: Scope,
  query: string,
  filter: Filter,
  limit: number,
): Promise<WordHit[]> {
  const lexemes = await lexemesOf(db, query);
  if (lexemes.length === 0) return [];

  // They hold only letters, digits and marks.
  const words = lexemes.map((lexeme) => `'${lexeme}'`);
  const pairs = words.slice(1).map((word, index) => `${words[index]} & ${word}`);
  const probes = [...new Set([...words, ...pairs, words.join(' & ')])];
  const shelves = (filter.kinds ?? PassageKind.options).map((kind) => scope.id + kind);

  // The planner cannot see a probe's words, and must not bet on their being common.
  await sql`set local enable_seqscan = off`.execute(db);
  const { rows } = await sql<Omit<WordHit, 'share'>>`
    with hits as (
      select number, count(*) over (partition by probe) as found
      from unnest(${probes}::text[]) as probe, lateral (
        select number from passages
        where array[scope::text || kind] && ${shelves}::text[] and words @@ probe::tsquery and ${matches(filter)}
        limit ${sql.lit(PROBE_CAP)}
      ) as some_of_them
    ), best as (
      select number, sum(ln(1 + ${sql.lit(PROBE_CAP)}::float8 / found)) as points
      from hits group by number order by points desc, number desc limit ${limit}
    )
    select number, length(words) - length(ts_delete(words, ${lexemes}::text[])) as matched
    from best join passages using (number) order by points desc, length(words), number desc`.execute(db);
  return rows.map((row) => ({ ...row, share: row.matched / lexemes.length }));
}
