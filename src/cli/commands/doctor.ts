import { mkdirSync } from 'node:fs';
import { loadSettings, SettingsError } from '../../config/load.ts';
import type { Finding } from '../../contracts/findings.ts';
import { Health } from '../../contracts/health.ts';
import { openModels } from '../../models/index.ts';
import { fetch } from '../../network/fetch.ts';
import {
  broken,
  examineHome,
  examineModel,
  examineService,
  examineWork,
  good,
  reportOn,
  warning,
} from '../../ops/doctor.ts';
import { examineNetwork } from '../../ops/network-check.ts';
import { examineSandbox, removeWorkspace } from '../../ops/sandbox-trial.ts';
import { versionIn } from '../../ops/version.ts';
import { openSandbox } from '../../sandbox/index.ts';
import { checkSettings } from '../../settings-check/index.ts';
import { storedCredentials } from '../../store/credentials.ts';
import type { Db } from '../../store/database.ts';
import { pendingMigrations } from '../../store/migrate.ts';
import { exposureOf } from '../../temporal/embedded.ts';
import { mcpFile } from '../../tools/mcp/file.ts';
import { isExplained } from '../errors.ts';
import { type Flags, type Install, openInstall, sourcesOf } from '../install.ts';
import { borrowDatabase } from '../service/database.ts';
import { reachService, SilentService } from '../service/reach.ts';
import { surroundingsIn } from '../service/surroundings.ts';

const BROKER_PATIENCE_MS = 1000;
const WORKSPACE = 'doctor';

/** One part that fails is a finding, and the others are still looked at. */
function examine(subject: string, fix: string, look: () => Promise<Finding | Finding[]>) {
  return look().catch((error: Error) => broken(subject, error.message, isExplained(error) ? undefined : fix));
}

async function lookAtService({ home }: Install): Promise<Finding | Finding[]> {
  const service = await reachService(home).catch((error: unknown) => {
    if (error instanceof SilentService) throw error;
  });
  if (!service) {
    const text = 'Not running, so Temporal and the bots were not checked.';
    return warning('Service', text, 'holdfast serve, or holdfast service install');
  }
  const health = Health.parse(await (await fetch(`${service.url}/health`)).json());
  return examineService(service.url, health, service.isReady ? await service.client.call('GET /bots') : []);
}

export async function lookAtSandbox({ home, settings, log }: Install): Promise<Finding> {
  const sandbox = openSandbox({ home, settings: settings(), log, brokerPatienceMs: BROKER_PATIENCE_MS });
  try {
    return await examineSandbox(sandbox, WORKSPACE);
  } finally {
    await sandbox.close();
    removeWorkspace(home, WORKSPACE);
  }
}

async function lookAtDatabase({ settings }: Install, db: Db): Promise<Finding | Finding[]> {
  if ((await pendingMigrations(db)).length === 0) return examineWork(db);
  if (settings().DATABASE_MIGRATE_ON_STARTUP) return good('Database', 'Reached. The next start sets up its tables.');
  return warning('Database', 'Its tables are not those of this version yet.', 'holdfast migrate');
}

async function lookAtMcpFile({ home, secrets }: Install): Promise<Finding[]> {
  return mcpFile(home, secrets.add)
    .read()
    .flatMap(({ name, problem }) => (problem ? broken('MCP', `${name}: ${problem}`, 'Mend it in mcp.json.') : []));
}

function lookAtTemporal({ home, settings }: Install): Finding[] {
  const exposure = settings().TEMPORAL_ADDRESS ? undefined : exposureOf(home);
  return exposure ? [warning('Temporal', exposure, 'If others use this machine, see docs/running.md.')] : [];
}

async function examineAll(flags: Flags): Promise<Finding[]> {
  const install = openInstall({ ...flags, LOG_LEVEL: 'silent' });
  const { home, checkout, settings, secrets, log } = install;
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const { warnings } = loadSettings(sourcesOf(flags));

  await using stack = new AsyncDisposableStack();
  const db = borrowDatabase(install, 'doctor', stack);
  const findings = await Promise.all([
    examine('Service', "See the service's log.", () => lookAtService(install)),
    examine('Database', 'Check DATABASE_URL.', async () => lookAtDatabase(install, await db)),
    examine('Settings', 'See docs/settings.md.', async () => {
      const faults = await checkSettings(
        settings(),
        surroundingsIn(home, () => db),
      );
      return faults.map((text) => warning('Settings', text));
    }),
    examineNetwork(settings()),
    examine('Model', 'Mend the database first.', async () => {
      const models = openModels({ settings, credentials: storedCredentials(await db), onSecret: secrets.add, log });
      return examineModel(models).finally(models.close);
    }),
    examine('Sandbox', 'See docs/sandbox.md.', () => lookAtSandbox(install)),
    examine('MCP', 'Mend mcp.json.', () => lookAtMcpFile(install)),
  ]);
  return [
    good('Install', `Holdfast ${versionIn(checkout)}, with its home in ${home}.`),
    ...warnings.map((text) => warning('Settings', text)),
    ...findings.flat(),
    ...lookAtTemporal(install),
    ...examineHome(home),
  ].map((finding) => ({ ...finding, text: secrets.mask(finding.text) }));
}

/** Returns the exit code. */
export async function doctor(flags: Flags): Promise<number> {
  const findings = await examineAll(flags).catch((error: unknown) => {
    if (error instanceof SettingsError) return [broken('Settings', error.message)];
    throw error;
  });
  console.log(reportOn(findings));
  return Number(findings.some(({ grade }) => grade === 'broken'));
}
