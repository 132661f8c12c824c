import { type Connection, type Db, openDatabase } from '../store/database.ts';
import { CliError } from './errors.ts';
import { readHolder, tryHoldHome } from './home.ts';
import type { Install } from './install.ts';
import { reachPostgres } from './servers.ts';

async function connectionOf(install: Install, command: string, stack: AsyncDisposableStack): Promise<Connection> {
  if (install.settings().DATABASE_URL || stack.use(tryHoldHome(install.home, command))) {
    return (await reachPostgres(install, stack)).connection;
  }
  const holder = readHolder(install.home);
  if (holder?.postgres) return holder.postgres;
  throw new CliError(
    `${install.home} is in use by process ${holder?.pid}, which is still starting. Try again shortly.`,
  );
}

/** The install's database for a command of its own: the operator's, the running service's, or one started for now. */
export async function borrowDatabase(install: Install, command: string, stack: AsyncDisposableStack): Promise<Db> {
  const connection = await connectionOf(install, command, stack);
  return stack.adopt(openDatabase(connection, 2, install.log), (db) => db.destroy());
}
