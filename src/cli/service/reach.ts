// Reaching a service that runs already. Nothing here starts one, as that would set open tasks going.
import { createClient } from '../../client/client.ts';
import { inspectSettings } from '../../config/load.ts';
import { CliError, explainAs } from '../errors.ts';
import type { Install } from '../install.ts';
import { readHolder } from './home.ts';

/** A client of the service that runs on this home. */
export async function reachService(home: string) {
  const holder = readHolder(home);
  const api = holder?.api;
  const notRunning = () => new CliError(`No service is running on ${home}. Start it with \`holdfast serve\`.`);
  if (!api) throw notRunning();
  // A service that restarts has a new token, and perhaps a new port.
  const client = createClient(() => readHolder(home)?.api ?? api);
  // One that was killed leaves its address behind.
  await client.call('GET /session').catch(() => Promise.reject(notRunning()));
  return { client, url: api.url, pid: holder.pid };
}

/** A token in the home's files may be this machine's own, and is sent only to an address that those files name. */
function tokenFor({ flags, checkout, settings }: Install): string | undefined {
  const { chosen } = inspectSettings({ flags, env: process.env, checkout });
  const isTyped = (name: string) => ['flag', 'environment'].includes(chosen.get(name)?.origin ?? '');
  return isTyped('HOLDFAST_URL') && !isTyped('HOLDFAST_API_TOKEN') ? undefined : settings().HOLDFAST_API_TOKEN;
}

async function reachRemote(url: string, token: string | undefined) {
  const advice = 'Make one on its Account page, and give it as HOLDFAST_API_TOKEN or --token.';
  if (!token) throw new CliError(`${url} needs a token. ${advice}`);
  const client = createClient({ url, token });
  const { account } = await client
    .call('GET /session')
    .catch((error: Error) => Promise.reject(error.cause ?? new Error(error.message)))
    .catch(explainAs(`No Holdfast answers at ${url}.`));
  if (!account) throw new CliError(`${url} refused the token. ${advice}`);
  return { client, url };
}

/** A client of the service at HOLDFAST_URL, or else of the home's. */
export function addressService(install: Install) {
  const url = install.settings().HOLDFAST_URL;
  return url ? reachRemote(url.replace(/\/+$/, ''), tokenFor(install)) : reachService(install.home);
}
