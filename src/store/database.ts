import { CamelCasePlugin, Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import type { Logger } from '../contracts/logger.ts';
import { poolDriver } from './driver.ts';
import type { Tables } from './tables.ts';

export const SCHEMA = 'holdfast';

// The timeout frees a chat's lock when the process that holds it is frozen.
const SET_UP = `set search_path = ${SCHEMA}, public; set idle_in_transaction_session_timeout = '5s'`;

/** The pool, or a transaction. */
export type Db = Kysely<Tables>;

export type Connection = pg.ClientConfig;

export function openDatabase(connection: Connection, maxConnections: number, log: Logger): Db {
  const pool = new pg.Pool({ ...connection, max: maxConnections, idleTimeoutMillis: 60_000, pipeline: true });
  // Whoever uses a broken connection next gets the error; without listeners it would end the process.
  const lost = (error: Error) => log.debug({ err: error }, 'Lost a connection to Postgres');
  pool.on('error', lost).on('connect', (client) => client.on('error', lost));

  return new Kysely<Tables>({
    dialect: {
      createDriver: () => poolDriver(pool, SET_UP),
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new PostgresQueryCompiler(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
}
