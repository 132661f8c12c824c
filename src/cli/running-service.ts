import { createClient } from '../client/client.ts';
import { CliError } from './errors.ts';
import { readHolder } from './home.ts';

/** A client of the service that runs on this home. It starts none, as that would set open tasks going. */
export async function reachService(home: string) {
  const holder = readHolder(home);
  const api = holder?.api;
  const notRunning = () => new CliError(`No service is running on ${home}. Start it with \`holdfast serve\`.`);
  if (!api) throw notRunning();
  const client = createClient(api);
  // A service that was killed leaves its address behind.
  await client.call('GET /session').catch(() => Promise.reject(notRunning()));
  return { client, url: api.url, pid: holder.pid };
}
