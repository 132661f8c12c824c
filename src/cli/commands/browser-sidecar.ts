import { aborted } from 'node:util';
import { startSidecar } from '../../tools/browser/sidecar.ts';
import { explainAs } from '../errors.ts';
import { type Flags, openInstall } from '../install.ts';
import { onInterrupt } from '../signals.ts';

export async function runBrowserSidecar(flags: Flags): Promise<void> {
  const { settings, log } = openInstall(flags);
  const interrupted = onInterrupt();
  const { HOLDFAST_HOST: host, HOLDFAST_PORT: port } = settings();

  await using sidecar = await startSidecar({ settings: settings(), host, port, log }).catch(
    explainAs('The browser sidecar could not start.'),
  );
  log.info(`The browser sidecar listens on ${host}, port ${sidecar.port}.`);
  await aborted(interrupted, sidecar);
}
