// Kysely's own driver plans every statement anew and waits for each BEGIN. A step makes some thirty small queries,
// so this one prepares statements and lets BEGIN travel with the query after it.
import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from 'kysely';
import type pg from 'pg';
import { isStalePlan, rethrowClassed } from './outage.ts';

const MAX_PREPARED = 200;

class Session implements DatabaseConnection {
  readonly client: pg.PoolClient;
  isStale = false;
  readonly #names = new Map<string, string>();
  #begun: Promise<unknown> | undefined;

  constructor(client: pg.PoolClient) {
    this.client = client;
  }

  begin(): void {
    this.#begun = this.client.query('begin');
    // The next query reports a failure.
    this.#begun.catch(() => {});
  }

  async run(query: pg.QueryConfig): Promise<pg.QueryResult> {
    const begun = this.#begun;
    this.#begun = undefined;
    const [, result] = await Promise.all([begun, this.client.query(query)]).catch((error: unknown) => {
      this.isStale ||= isStalePlan(error);
      return rethrowClassed(error);
    });
    return result;
  }

  async executeQuery<Row>({ sql: text, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    if (parameters.length > 0 && !this.#names.has(text) && this.#names.size < MAX_PREPARED) {
      this.#names.set(text, `s${this.#names.size}`);
    }
    const { rows = [], rowCount } = await this.run({ name: this.#names.get(text), text, values: [...parameters] });
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
  }

  streamQuery(): never {
    throw new Error('Holdfast reads in pages, not through cursors.');
  }
}

/** `setUp` runs once on each new connection. The pool must be in pipeline mode. Transactions are read committed. */
export function poolDriver(pool: pg.Pool, setUp: string): Driver {
  const sessions = new WeakMap<pg.PoolClient, Session>();
  return {
    async init() {},
    async acquireConnection() {
      const client = await pool.connect().catch(rethrowClassed);
      const known = sessions.get(client);
      if (known) return known;

      await client.query(setUp).catch((error: unknown) => {
        client.release(true);
        rethrowClassed(error);
      });
      const session = new Session(client);
      sessions.set(client, session);
      return session;
    },
    beginTransaction: async (session: Session) => session.begin(),
    commitTransaction: async (session: Session) => void (await session.run({ text: 'commit' })),
    rollbackTransaction: async (session: Session) => void (await session.run({ text: 'rollback' })),
    releaseConnection: async (session: Session) => session.client.release(session.isStale),
    destroy: () => pool.end(),
  };
}
