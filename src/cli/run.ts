import { setTimeout as sleep } from 'node:timers/promises';
import { aborted } from 'node:util';
import { type Client, createClient } from '../client/client.ts';

import { readHolder, tryHoldHome } from './home.ts';
import { type Flags, type Install, openInstall } from './install.ts';
import { printWork } from './print-work.ts';
import { onInterrupt } from './signals.ts';

const SAY_AFTER_TRIES = 25;

/** A client of the home's service, which is started here if nobody else runs one. */
async function connect(install: Install, stack: AsyncDisposableStack, interrupted: AbortSignal): Promise<Client> {
  for (let tries = 1; ; tries++) {
    const home = tryHoldHome(install.home, 'run');
    if (home) {
      stack.use(home);
      const { startService } = await import('./service.ts');
      return createClient(stack.use(await startService(install, { bots: false })).api);
    }
    const api = readHolder(install.home)?.api;
    // A service that restarts has a new token, and perhaps a new port.
    if (api) return createClient(() => readHolder(install.home)?.api ?? api);
    if (tries === SAY_AFTER_TRIES)
      console.error(`Waiting for process ${readHolder(install.home)?.pid}, which holds ${install.home}.`);
    await sleep(200, undefined, { signal: interrupted });
  }
}

/** Returns the exit code. */
export async function run(flags: Flags, prompt: string): Promise<number> {
  // A service of our own is for us alone, and leaves the usual port free.
  const install = openInstall({ ...flags, HOLDFAST_HOST: '127.0.0.1', HOLDFAST_PORT: 0 }, { quiet: true });
  const interrupted = onInterrupt();
  await using stack = new AsyncDisposableStack();
  try {
    const client = await connect(install, stack, interrupted);
    interrupted.throwIfAborted();
    const { id } = await client.call('POST /conversations', { body: { channel: 'terminal' } });
    await client.call('POST /conversations/:id/messages', { params: { id }, body: { text: prompt } });

    const printing = printWork(client, id);
    await Promise.race([
      printing,
      aborted(interrupted, printing).then(() => client.call('POST /conversations/:id/stop', { params: { id } })),
    ]);
    const state = await printing;
    return state === 'stopped' || interrupted.aborted ? 130 : Number(state === 'failed');
  } catch (error) {
    if (interrupted.aborted) return 130;
    throw error;
  }
}
