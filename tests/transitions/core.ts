// Holdfast's own parts in this process, on a Postgres of their own. There is no Temporal, model or messenger: what
// those would be told is left in `nudges`, the transcript and the outbox.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CompiledQuery } from 'kysely';
import { pino } from 'pino';
import { afterAll, beforeAll, beforeEach, onTestFinished } from 'vitest';
import { ensureOwner } from '../../src/access/people.ts';
import { openPermissions } from '../../src/access/permissions/index.ts';
import { createToolbox } from '../../src/agent/calls/toolbox.ts';
import { builtInHooks } from '../../src/agent/hooks/index.ts';
import { createVet } from '../../src/agent/vet-records.ts';
import { createApi } from '../../src/api/server.ts';
import { createInbox } from '../../src/bots/inbox.ts';
import { neighbours } from '../../src/cli/service/neighbours.ts';
import { createClient } from '../../src/client/client.ts';
import { liveSettings } from '../../src/config/load.ts';
import { saveSettings } from '../../src/config/save.ts';
import { hooksOf } from '../../src/extensions/listeners.ts';
import { openKnowledge } from '../../src/knowledge/index.ts';
import { openLinked } from '../../src/linked/index.ts';
import { openModels } from '../../src/models/index.ts';
import { createGuard } from '../../src/network/guard.ts';
import { openSandbox } from '../../src/sandbox/index.ts';
import { createSecrets } from '../../src/secrets/masking.ts';
import { listenForAnnouncements } from '../../src/store/announcements.ts';
import { storedCredentials } from '../../src/store/credentials.ts';
import { openDatabase } from '../../src/store/database.ts';
import { startPostgres } from '../../src/store/embedded.ts';
import { migrate } from '../../src/store/migrate.ts';
import { openTasks } from '../../src/tasks/index.ts';
import { builtInFamilies } from '../../src/tools/index.ts';
import { copyBlankPostgres } from '../harness/blank-postgres.ts';

export type Core = Awaited<ReturnType<typeof openCore>>;

/** A key that is among the settings, and so is a known secret. */
export const KEY = 'sk-a-configured-key-0123456789';
const LOCAL_TOKEN = 'the-token-of-the-home-folder';

interface Options {
  /** An extension's hooks, by their moment. */
  listeners?: Record<string, (event) => unknown>;
  commands?: object[];
  tools?: object[];
  /** Runs on the database while it is still empty. */
  furnish?(db): Promise<void>;
}

async function openCore({ listeners = {}, commands = [], tools = [], furnish }: Options, stack: AsyncDisposableStack) {
  const home = mkdtempSync(join(tmpdir(), 'holdfast-core-'));
  stack.defer(() => rmSync(home, { recursive: true, force: true }));
  const close = (part) => part.close();
  const log = pino({ level: 'error' });
  const env = { HOLDFAST_HOME: home, OPENROUTER_API_KEY: KEY, LOCAL_MODELS: 'false' };
  const settings = liveSettings({ env, checkout: home }, log);
  const secrets = createSecrets(settings);

  copyBlankPostgres(home);
  const { connection } = stack.adopt(await startPostgres({ home, log }), (postgres) => postgres.stop());
  // Nothing here crashes, so no commit has to wait for the disk.
  const hasty = { ...connection, options: '-c synchronous_commit=off' };
  const db = stack.adopt(openDatabase(hasty, 5, log), (pool) => pool.destroy());
  await furnish?.(db);
  await migrate(db);
  const owner = await ensureOwner(db);

  const nudges = [];
  const extension = hooksOf(
    Object.entries(listeners).map(([name, handler]) => ({ id: 'test', name, handler })),
    log,
  );
  const oversight = { ...extension.oversight, ...secrets };
  const announcements = stack.adopt(listenForAnnouncements(connection, log), close);
  const tasks = openTasks({ db, oversight, neighbours, announcements, log }, (more) => nudges.push(...more));
  const guard = createGuard(() => settings().WEB_ALLOWED_HOSTS);
  const linked = stack.adopt(await openLinked({ db, announcements, secrets, guard, log }), close);
  const sandbox = stack.adopt(openSandbox({ home, settings: settings(), log }), close);
  const credentials = storedCredentials(db);
  const models = stack.adopt(openModels({ settings, credentials, onSecret: secrets.add, log }), close);
  const sources = { home, env, checkout: home };
  const save = (changes) => saveSettings(sources, changes);
  const common = { ...secrets, saveSettings: save, home, db, tasks, models, sandbox, settings, announcements, log };
  const knowledge = openKnowledge({ ...common, ownerId: owner.id, onSweep: async () => {} });
  // That ends its indexing in the background, so that only a test changes rows.
  await knowledge.close();

  const hooks = [...builtInHooks, extension.hook];
  const toolNames = () => toolbox.allNames();
  const vet = createVet({ toolNames, hooks, models, settings });
  const managing = { settings, sandbox, vet, toolNames, hooks, home: () => undefined, channel: () => undefined };
  // The tools that reach other machines are listed. Of them, only search can run here.
  const far = { media: { settings }, web: { settings }, ssh: { settings }, sending: { settings } };
  const families = builtInFamilies({ knowledge, linked, managing, settings, ...far });
  const toolbox = createToolbox(() => [...families, { name: 'Added', rest: tools }]);
  const permissions = openPermissions({ home, settings, log });
  const parts = {
    ...common,
    knowledge,
    linked,
    toolbox,
    hooks,
    permissions,
    managing,
    furtherCommands: () => commands,
  };

  const bots = { channel: () => undefined, states: () => [] };
  const temporal = { namespace: 'default' };
  const apiParts = { ...parts, sources, localToken: LOCAL_TOKEN, furtherRoutes: [], bots, temporal };
  const server = stack.adopt(await createApi(apiParts, { isWhole: true }), close);
  const api = { url: await server.listen({ host: '127.0.0.1', port: 0 }), token: LOCAL_TOKEN };

  const allowList: string[] = [];
  const channel = { name: 'telegram', hasButtons: true, split: () => [] };
  return {
    ...parts,
    owner,
    nudges,
    allowList,
    api,
    /** The owner's. */
    client: createClient(api),
    inbox: createInbox({ ...parts, channel, users: () => allowList }),
    /** Columns come in camel case. */
    sql: async (text: string, ...values: unknown[]) => (await db.executeQuery(CompiledQuery.raw(text, values))).rows,
    /** Until the test ends. */
    configure(changes: object) {
      const lines = Object.entries(changes).map(([name, value]) => `${name}=${value}\n`);
      writeFileSync(join(home, '.env'), lines.join(''));
      onTestFinished(() => writeFileSync(join(home, '.env'), ''));
    },
  };
}

/** One for a test file. It is filled before the first test. */
export function useCore(options: Options = {}) {
  const core = {} as Core;
  const stack = new AsyncDisposableStack();
  beforeAll(async () => void Object.assign(core, await openCore(options, stack)));
  beforeEach(() => void core.nudges.splice(0));
  afterAll(() => stack.disposeAsync());
  return core;
}
