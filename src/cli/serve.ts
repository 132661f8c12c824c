import { aborted } from 'node:util';
import { CliError } from './errors.ts';
import { holdHome } from './home.ts';
import { type Flags, openInstall } from './install.ts';
import { joinLink } from './links.ts';
import { startService } from './service.ts';
import { onInterrupt } from './signals.ts';

export async function serve(flags: Flags): Promise<void> {
  const install = openInstall(flags);
  const { log } = install;
  const interrupted = onInterrupt();

  const { HOLDFAST_ROLE: roles, DATABASE_URL, TEMPORAL_ADDRESS } = install.settings();
  if (roles.length > 0 && !(DATABASE_URL && TEMPORAL_ADDRESS)) {
    throw new CliError(
      'Processes with roles share a Postgres and a Temporal cluster. Set DATABASE_URL and TEMPORAL_ADDRESS.',
    );
  }
  using home = roles.length > 0 ? undefined : holdHome(install.home, 'serve');
  await using service = await startService(install, { bots: roles.length === 0 || roles.includes('bots'), roles });
  const ownerCode = await service.inviteOwner();
  log.info(`Holdfast is running at ${service.api.url}, with its home in ${install.home}.`);

  // For the person at the terminal, so not through the log, which holds no secrets.
  if (ownerCode)
    console.error(
      `\nOpen this link to create your account. It works once:\n${joinLink(install.settings(), service.api.url, ownerCode)}\n`,
    );
  home?.publish({ api: service.api, postgres: service.postgres });

  await Promise.race([aborted(interrupted, service), service.failure]);
  log.info('Stopping. Open tasks go on at the next start.');
}
