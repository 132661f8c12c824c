// Which addresses a model or a member may have Holdfast connect to.
import type { LookupAddress } from 'node:dns';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOfProblem, Problem } from '../contracts/problem.ts';
import { unlessAborted } from '../system/unless-aborted.ts';
import { areFake, arePublic } from './addresses.ts';
import type { Pinned } from './connect.ts';
import { lookUpHere, lookUpOutside, type Resolve, systemResolve } from './lookups.ts';
import { type Destination, destinationOf, isSocks, type ProxyServer, proxyFor } from './routes.ts';
import { settingsInForce } from './settings.ts';

/** Behind a proxy there may be no DNS to answer at all. */
const PATIENCE_MS = 2000;
/** A page opens many connections to one host. */
const VERDICT_MS = 60_000;

/**
 * Throws a `Problem` unless the URL may be visited. Connect to the very addresses that it returns: a name may resolve
 * differently a moment later. It returns none where a proxy is to be given the name.
 */
export type Guard = (url: URL, signal?: AbortSignal) => Promise<Pinned | undefined>;

export function createGuard(allowedHosts: () => string[], resolve: Resolve = systemResolve): Guard {
  const verdicts = new Map<string, Promise<Pinned | undefined>>();

  function keptVerdict(destination: Destination, proxy: ProxyServer) {
    const key = JSON.stringify([destination, settingsInForce()]);
    const kept = verdicts.get(key);
    if (kept) return kept;

    const verdict = checkBehind(proxy, destination, resolve);
    const forget = () => verdicts.delete(key);
    verdicts.set(key, verdict);
    verdict.then(() => setTimeout(forget, VERDICT_MS).unref(), forget);
    return verdict;
  }

  return async (url, signal = new AbortController().signal) => {
    const { hostname } = url;
    const destination = destinationOf(url);
    const { host, port } = destination;
    const isAllowed = allowedHosts().some((allowed) => [hostname, `${hostname}:${port}`].includes(allowed));
    const proxy = proxyFor(settingsInForce(), destination);
    if (isAllowed && proxy) return undefined;

    const family = isIP(host);
    if (proxy && !family) return unlessAborted(signal, () => keptVerdict(destination, proxy));

    const [first, ...others] = family ? [{ address: host, family }] : await lookUpHere(resolve, hostname, signal);
    if (!first) throw new Problem(`The host ${hostname} was not found. Check the address.`);
    const found: Pinned = [first, ...others];
    if (isAllowed || arePublic(found)) return proxy ? undefined : found;
    if (family || !areFake(found)) throw privateHost(hostname);
    throw new Problem(
      `This machine's DNS gives ${hostname} a made-up address, as Clash and its kin do, so it was not contacted. An admin can name that program's port in ALL_PROXY or, for a local host, use WEB_ALLOWED_HOSTS.`,
    );
  };
}

function privateHost(hostname: string): Problem {
  return new Problem(
    `${hostname} is a private or local address, and was not contacted. An admin can allow it in WEB_ALLOWED_HOSTS.`,
  );
}

/**
 * People have a proxy because their DNS is absent or lies. So the proxy gets the name where it can, and a resolver
 * outside is asked where this machine's shows no public address. Over TLS, a name that turns private afterwards leads
 * to a server with no certificate for it. Plain http has no such check, and is pinned where the proxy allows.
 */
async function checkBehind(proxy: ProxyServer, { host, isSecure }: Destination, resolve: Resolve) {
  const wantsPin = !isSecure && isSocks(proxy);
  const pinIf = (isPinned: boolean, [first, ...others]: LookupAddress[]): Pinned | undefined =>
    isPinned && first ? [first, ...others] : undefined;
  const looksPrivate = (found: LookupAddress[]) => found.length > 0 && !arePublic(found) && !areFake(found);

  // A lookup that takes too long has found nothing.
  const lookingHere = lookUpHere(resolve, host).catch(() => []);
  const here = await Promise.race([lookingHere, sleep(PATIENCE_MS, [], { ref: false })]);
  if (settingsInForce().PROXY_GUARDS_ITSELF) {
    if (looksPrivate(here)) throw privateHost(host);
    return undefined;
  }
  if (arePublic(here) && !wantsPin) return undefined;

  const outside = await lookUpOutside(host).catch(async (error: unknown) => {
    const late = await lookingHere;
    if (arePublic(late)) return late;
    if (looksPrivate(late)) throw privateHost(host);
    throw new Problem(
      `${host} could not be checked for a private address, and was not contacted. ${messageOfProblem(error)} An admin can name another resolver in PROXY_DNS_URL, or set PROXY_GUARDS_ITSELF if the proxy refuses private addresses.`,
    );
  });
  // Either this machine's DNS lies, or the name has another meaning inside, which the proxy may know too.
  if (arePublic(outside)) return pinIf(wantsPin || looksPrivate(here), outside);
  if (outside.length > 0 || looksPrivate(here)) throw privateHost(host);
  throw new Problem(
    `The host ${host} was not found. Check the address. If only the proxy in ${proxy.setting} knows the name, an admin can allow it in WEB_ALLOWED_HOSTS.`,
  );
}
