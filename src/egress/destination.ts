// Whether a job may go somewhere. No name is looked up before that is settled, since a name can carry data by itself.
import { lookup } from 'node:dns/promises';
import { isIP, type Socket } from 'node:net';
import { Problem } from '../contracts/problem.ts';
import { openLine, type Pinned } from '../network/connect.ts';
import type { Guard } from '../network/guard.ts';
import { barOf, hostName, verdictOn, whyBarred } from '../network/reach.ts';
import { authorityOf, type Destination, proxyFor } from '../network/routes.ts';
import { HOST_ALIAS } from '../sandbox/egress/pass.ts';
import { isOpen } from '../sandbox/egress/routes.ts';
import type { Job } from './passes.ts';
import { Refusal } from './refusal.ts';

export interface Target extends Destination {
  /** It is reached only as a public registry or code host. */
  isReadOnly: boolean;
}

/** `authority` is a host, perhaps with a port. */
export function readAuthority(authority: string, usualPort: number): Pick<Destination, 'host' | 'port'> {
  const [, typed = '', port] = /^(\[[\da-f:.]+\]|[\w.-]{1,254})(?::(\d{1,5}))?$/i.exec(authority) ?? [];
  if (!typed || Number(port) > 65_535) throw new Refusal(400, 'That is no host and port.');
  return { host: hostName(typed), port: port ? Number(port) : usualPort };
}

const isMirror = ({ mirrors }: Job, { host, port }: Destination) => mirrors.includes(`${host}:${port}`);

export function judge(job: Job, destination: Destination): Target {
  const { host, port } = destination;
  const named = isMirror(job, destination) ? [host] : [];
  const verdict = job.reach ? verdictOn({ ...job.reach, named: [...named, ...job.reach.named] }, host) : 'allow';
  const bar = barOf(verdict, port);
  if (bar) throw new Refusal(403, whyBarred(bar, host), bar === 'unapproved' ? bar : 'refused');
  return { ...destination, isReadOnly: verdict === 'read' };
}

export const onlyReading = (host: string) => new Refusal(403, `${host} may only be read, over HTTP or HTTPS.`);

let guard: Promise<Guard> | undefined;

/** The guard's advice is on the web tools' settings, which do nothing for commands. */
async function addressesBehindProxy({ host, port, isSecure }: Destination): Promise<Pinned | undefined> {
  guard ??= import('../network/guard.ts').then(({ createGuard }) => createGuard(() => []));
  return (await guard)(new URL(`${isSecure ? 'https' : 'http'}://${authorityOf(host, port)}`)).catch((error) => {
    if (!(error instanceof Problem)) throw error;
    const advice = 'An admin can open a private host by NO_PROXY and SANDBOX_ALLOWED_ADDRESSES, or set PROXY_DNS_URL.';
    throw new Refusal(403, `No public address was found for ${host}. ${advice}`);
  });
}

async function addressesOf(job: Job, target: Destination): Promise<Pinned | undefined> {
  const { host } = target;
  if (isMirror(job, target)) return host === HOST_ALIAS ? [{ address: '127.0.0.1', family: 4 }] : undefined;
  if (proxyFor(job.network, target)) return addressesBehindProxy(target);

  const found = isIP(host) === 6 ? [] : await lookup(host, { family: 4, all: true });
  const [first, ...others] = found;
  if (first && found.every(({ address }) => isOpen(job.routes, address))) return [first, ...others];
  throw new Refusal(403, `${host} is a private address, which commands may not reach.`);
}

/** It goes to the very addresses that were checked, or through the operator's proxy. */
export async function lineTo(job: Job, target: Target): Promise<Socket> {
  return openLine(target, await addressesOf(job, target));
}
