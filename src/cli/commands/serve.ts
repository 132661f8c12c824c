import { flushCompileCache } from 'node:module';
import { aborted } from 'node:util';
import type { Plan } from '../../ops/upgrade/index.ts';
import { closeAbandonedUpgrade } from '../../ops/upgrade/record.ts';
import { launcherOf } from '../../ops/version.ts';
import { CliError } from '../errors.ts';
import { type Flags, type Install, openInstall } from '../install.ts';
import type { HeldHome } from '../service/home.ts';
import { joinLink } from '../service/links.ts';
import { takeOverHome } from '../service/on-demand.ts';
import { permitSandbox } from '../service/permit-sandbox.ts';
import { startService } from '../service/start.ts';
import { onInterrupt } from '../signals.ts';

const ANSWER_MS = 200;

/** Returns the plan of an upgrade, if that is what it stopped for. */
async function serveUntilStopped(install: Install, home: HeldHome | undefined, interrupted: AbortSignal) {
  const { log } = install;
  const { HOLDFAST_ROLE: roles } = install.settings();
  const upgrade = Promise.withResolvers<Plan>();
  // The delay lets the request that asked for it be answered.
  const onUpgrade = home && ((plan: Plan) => void setTimeout(upgrade.resolve, ANSWER_MS, plan));

  const bots = roles.length === 0 || roles.includes('bots');
  await using service = await startService(install, { bots, roles, onUpgrade });
  const ownerCode = await service.inviteOwner();
  log.info(`Holdfast is running at ${service.api.url}, with its home in ${install.home}.`);

  // For the person at the terminal, so not through the log, which holds no secrets.
  if (ownerCode)
    console.error(
      `\nOpen this link to create your account. It works once:\n${joinLink(install.settings(), service.api.url, ownerCode)}\n`,
    );
  home?.publish({ api: service.api, postgres: service.postgres, config: install.flags.config });
  // Node writes it only at a clean exit, and it is after a crash that a quick start counts.
  flushCompileCache();

  await Promise.race([aborted(interrupted, service), service.failure, upgrade.promise]);
  log.info('Stopping. Open tasks go on at the next start.');
  return interrupted.aborted ? undefined : await upgrade.promise;
}

export async function serve(flags: Flags, { role }: { role?: string }): Promise<void> {
  const environment = { ...process.env };
  const install = openInstall({ ...flags, HOLDFAST_ROLE: role });
  const { log } = install;
  await permitSandbox(install);
  const interrupted = onInterrupt();

  const { HOLDFAST_ROLE: roles, DATABASE_URL, TEMPORAL_ADDRESS } = install.settings();
  if (roles.length > 0 && !(DATABASE_URL && TEMPORAL_ADDRESS)) {
    throw new CliError(
      'Processes with roles share a Postgres and a Temporal cluster. Set DATABASE_URL and TEMPORAL_ADDRESS.',
    );
  }
  using home = roles.length > 0 ? undefined : await takeOverHome(install.home, 'serve');
  if (home) closeAbandonedUpgrade(install.home);
  const plan = await serveUntilStopped(install, home, interrupted);
  if (!plan) return;

  home?.publish({});
  const { carryOut } = await import('./upgrade.ts');
  const { state, report } = await carryOut(install, plan, (progress) => log.info(progress));
  log[state === 'done' ? 'info' : 'error'](report);
  // The process keeps its id, so a terminal or a service manager sees no restart.
  const launcher = launcherOf(install.checkout);
  if (!interrupted.aborted) process.execve?.(launcher, [launcher, ...process.argv.slice(2)], environment);
}
