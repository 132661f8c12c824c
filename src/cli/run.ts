import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, createClient } from '../client/client.ts';
import { CliError } from './errors.ts';
import { readHolder, tryHoldHome } from './home.ts';
import { type Flags, type Install, openInstall } from './install.ts';
import { printTask } from './print-task.ts';
import { onInterrupt } from './signals.ts';

const STARTUP_PATIENCE_MS = 60_000;

/** A client of the home's service, which is started here if nobody else runs one. */
async function connect(install: Install, stack: AsyncDisposableStack): Promise<Client> {
  const deadline = Date.now() + STARTUP_PATIENCE_MS;
  while (Date.now() < deadline) {
    const home = tryHoldHome(install.home, 'run');
    if (home) {
      stack.use(home);
      const { startService } = await import('./service.ts');
      return createClient(stack.use(await startService(install, { bots: false })).api);
    }
    const api = readHolder(install.home)?.api;
    // A service that restarts has a new token, and perhaps a new port.
    if (api) return createClient(() => readHolder(install.home)?.api ?? api);
    await sleep(200);
  }
  throw new CliError(`${install.home} is in use by process ${readHolder(install.home)?.pid}, which offers no service.`);
}

/** Returns the exit code. */
export async function run(flags: Flags, prompt: string): Promise<number> {
  // A service of our own is for us alone, and leaves the usual port free.
  const install = openInstall({ ...flags, HOLDFAST_HOST: '127.0.0.1', HOLDFAST_PORT: 0 }, { quiet: true });
  const interrupted = onInterrupt();
  await using stack = new AsyncDisposableStack();
  const client = await connect(install, stack);

  const conversation = await client.startConversation({ channel: 'terminal' });
  const { taskId } = await client.send(conversation.id, { text: prompt });
  const stopped = interrupted.then(() => client.stopTask(taskId)).then(() => new Promise<never>(() => {}));
  const state = await Promise.race([printTask(client, conversation.id, taskId), stopped]);
  return { done: 0, failed: 1, stopped: 130 }[state];
}
