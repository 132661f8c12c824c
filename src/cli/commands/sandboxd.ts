import { aborted } from 'node:util';
import { startBroker } from '../../sandbox/broker/server.ts';
import { openSandbox } from '../../sandbox/index.ts';
import { explainAs } from '../errors.ts';
import { type Flags, openInstall } from '../install.ts';
import { onInterrupt } from '../signals.ts';

/** `serve --role sandboxd`. It needs neither Postgres nor Temporal. */
export async function runSandboxd(flags: Flags): Promise<void> {
  const { home, log, ...install } = openInstall(flags);
  const interrupted = onInterrupt();
  const given = install.settings();
  // It may share its settings with its callers.
  const settings = given.SANDBOX_BACKEND === 'broker' ? { ...given, SANDBOX_BACKEND: 'docker' as const } : given;
  const address = { host: settings.HOLDFAST_HOST, port: settings.HOLDFAST_PORT };

  await using stack = new AsyncDisposableStack();
  const sandbox = stack.adopt(openSandbox({ home, settings, log }), (opened) => opened.close());
  const broker = stack.use(
    await startBroker({ sandbox, settings, address, log }).catch(explainAs('The sandbox broker could not start.')),
  );
  log.info(`The sandbox broker listens on ${broker.address}, with its workspaces in ${home}.`);
  await aborted(interrupted, broker);
  log.info('Stopping. Running jobs go on.');
}
