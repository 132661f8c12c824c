import { openDatabase } from '../store/database.ts';
import { migrate } from '../store/migrate.ts';
import { explainAs } from './errors.ts';
import { holdHome } from './home.ts';
import { type Flags, openInstall } from './install.ts';
import { reachPostgres } from './servers.ts';

export async function runMigrations(flags: Flags): Promise<void> {
  const install = openInstall(flags, { quiet: true });
  await using stack = new AsyncDisposableStack();
  if (!install.settings().DATABASE_URL) stack.use(holdHome(install.home, 'migrate'));

  const db = stack.adopt(openDatabase(await reachPostgres(install, stack), 1, install.log), (opened) =>
    opened.destroy(),
  );
  const applied = await migrate(db).catch(explainAs('Could not migrate the database. Check DATABASE_URL.'));
  console.log(applied.length ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
}
