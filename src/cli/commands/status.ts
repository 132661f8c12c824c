// `holdfast status`. It starts no service and asks no model or messenger, so that it answers at once.
import type { Health } from '../../contracts/health.ts';
import { CliError } from '../errors.ts';
import { type Flags, openInstall } from '../install.ts';
import { addressService } from '../service/reach.ts';
import { inert, inertJson, table } from '../terminal-text.ts';

const PATIENCE_MS = 5000;

async function survey({ client, url }: Awaited<ReturnType<typeof addressService>>) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  // While a part is down, the health alone is to be had.
  const unknown = () => undefined;
  const [health, choices, tasks, version] = await Promise.all([
    fetch(`${url}/health`, { signal }).then((response) => response.json() as Promise<Health>),
    client.call('GET /choices', { signal }).catch(unknown),
    client.call('GET /tasks', { query: { limit: 1 }, signal }).catch(unknown),
    client.call('GET /version', { signal }).catch(unknown),
  ]).catch(() => Promise.reject(new CliError(`The service at ${url} does not answer.`)));
  return {
    url,
    version: version?.version,
    model: choices && (choices.routes[0] ?? null),
    tasks: tasks?.counts,
    ...health,
  };
}

function describe({ url, version, model, tasks, checks }: Awaited<ReturnType<typeof survey>>): string[][] {
  const counts = Object.entries(tasks ?? {}).filter(([, count]) => count > 0);
  const parts = Object.entries(checks);
  const working = parts.filter(([, { ok }]) => ok).map(([name]) => name);
  return [
    ['Service', `${url}${version ? `, version ${version}` : ''}`],
    ['Model', model === null ? 'none yet; run `holdfast setup`' : (model ?? 'unknown')],
    ['Tasks', tasks ? counts.map(([activity, count]) => `${count} ${activity}`).join(', ') || 'none' : 'unknown'],
    ['Working', working.join(', ') || 'nothing'],
    ...parts.filter(([, { ok }]) => !ok).map(([name, { cause }]) => ['Failing', `${name}: ${cause}`]),
  ];
}

/** Returns the exit code: 0 if a service runs and is healthy. */
export async function status(flags: Flags, { json }: { json?: boolean }): Promise<number> {
  try {
    const found = await survey(await addressService(openInstall(flags, { quiet: true })));
    console.log(json ? inertJson({ running: true, ...found }, 2) : inert(table(describe(found))));
    return Number(!found.ok);
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    console.log(json ? inertJson({ running: false, ok: false, cause: error.message }, 2) : error.message);
    return 1;
  }
}
