// Two ways to learn a name's addresses: this machine's DNS, and a resolver that is asked over HTTPS.
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import pLimit from 'p-limit';
import { z } from 'zod';
import { Problem } from '../contracts/problem.ts';
import { unlessAborted } from '../system/unless-aborted.ts';
import { askService } from './service.ts';
import { settingsInForce } from './settings.ts';

const LOOKUP_MS = 15_000;
const OUTSIDE_SECS = 10;

/** A lookup cannot be cancelled, and holds one of the few threads that the whole process has for them. */
const inTurn = pLimit(2);

export type Resolve = (hostname: string) => Promise<LookupAddress[]>;

export const systemResolve: Resolve = (hostname) => lookup(hostname, { all: true });

/** None for a name that is not found. */
export async function lookUpHere(resolve: Resolve, hostname: string, signal?: AbortSignal): Promise<LookupAddress[]> {
  const deadline = AbortSignal.timeout(LOOKUP_MS);
  const limited = signal ? AbortSignal.any([signal, deadline]) : deadline;
  try {
    return await unlessAborted(limited, () => inTurn(() => (limited.aborted ? [] : resolve(hostname))));
  } catch {
    signal?.throwIfAborted();
    if (deadline.aborted) throw new Problem(`Looking up ${hostname} took longer than ${LOOKUP_MS / 1000} s.`);
    return [];
  }
}

/** Status 0 is an answer, and 3 says that there is no such name. Any other leaves the question open. */
const DnsReply = z.object({ Status: z.literal([0, 3]), Answer: z.array(z.object({ data: z.string() })).default([]) });

/** None for a name that is not found. It throws a `Problem` if the resolver does not say. */
export async function lookUpOutside(name: string): Promise<LookupAddress[]> {
  const url = settingsInForce().PROXY_DNS_URL;
  const service = { label: new URL(url).host, timeoutSecs: OUTSIDE_SECS, whenRefused: 'The proxy may forbid it.' };
  const ask = (type: string) => {
    const request = { url, query: { name, type }, headers: { accept: 'application/dns-json' } };
    return askService(service, request, DnsReply, new AbortController().signal);
  };
  const replies = await Promise.all(['A', 'AAAA'].map(ask));
  // Aliases stand among the addresses.
  return replies
    .flatMap(({ Answer }) => Answer.map(({ data }) => ({ address: data, family: isIP(data) })))
    .filter(({ family }) => family > 0);
}
