import { sql } from 'kysely';

/** A time with all of Postgres's precision, so that a page ends between any two rows. */
export function cursorOf(column: string) {
  return sql<string>`to_char(${sql.ref(column)} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`.as('cursor');
}

export function isBefore(column: string, cursor: string | undefined) {
  return sql<boolean>`${sql.ref(column)} < ${cursor ?? 'infinity'}::timestamptz`;
}

/** `rows` were read with a limit of one more than `limit`. */
export function pageFrom<Row extends { cursor: string }, Item>(rows: Row[], limit: number, toItem: (row: Row) => Item) {
  return { items: rows.slice(0, limit).map(toItem), next: rows.length > limit ? rows[limit - 1]?.cursor : undefined };
}
