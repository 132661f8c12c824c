import { CamelCasePlugin, CompiledQuery, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import type { Logger } from '../contracts/logger.ts';
import type { Tables } from './tables.ts';

export const SCHEMA = 'holdfast';

/** The pool, or a transaction. */
export type Db = Kysely<Tables>;

export type Connection = pg.ClientConfig;

export function openDatabase(connection: Connection, maxConnections: number, log: Logger): Db {
  const pool = new pg.Pool({ ...connection, max: maxConnections, idleTimeoutMillis: 30_000 });
  // Whoever uses a broken connection next gets the error; without listeners it would end the process.
  const lost = (error: Error) => log.debug({ err: error }, 'Lost a connection to Postgres');
  pool.on('error', lost).on('connect', (client) => client.on('error', lost));

  // The timeout frees a chat's lock when the process that holds it is frozen.
  const setUp = CompiledQuery.raw(
    `set search_path = ${SCHEMA}, public; set idle_in_transaction_session_timeout = '5s'`,
  );
  return new Kysely<Tables>({
    dialect: new PostgresDialect({
      pool,
      onCreateConnection: async (created) => void (await created.executeQuery(setUp)),
    }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
}

// SQLSTATE classes: connection, rolled back, out of resources, shutting down; and the idle-transaction timeout.
const PASSING_STATE = /^(08|40|53|57|25P03)/;
const BROKEN_SOCKET = /^Connection terminated|not queryable|^timeout exceeded when trying to connect/;

/** Whether Postgres is away or overloaded, so that the same work will succeed later. */
export function isOutage(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return PASSING_STATE.test(error.code ?? '');
  if (error instanceof AggregateError) return error.errors.some(isOutage);
  if (!(error instanceof Error)) return false;
  const syscall = 'syscall' in error ? error.syscall : undefined;
  const reset = 'code' in error && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
  return syscall === 'connect' || syscall === 'getaddrinfo' || reset || BROKEN_SOCKET.test(error.message);
}
