// Holds the web tools and the browser to a guarded chat's reach. Ask before a name is looked up, as that can carry data.
import { z } from 'zod';
import type { Reach } from '../../contracts/egress.ts';
import { BARS, barOf, hostName, isLoopback, verdictOn, whyBarred } from '../../network/reach.ts';
import type { Destination } from '../../network/routes.ts';
import { listHosts, noteOnUnapproved } from '../hosts.ts';

/** A host that was not contacted. */
export const Barred = z.object({ host: z.string(), cause: z.enum(BARS) });
export type Barred = z.infer<typeof Barred>;

/** Undefined if it may be reached. Loopback is no way out, and is closed unless an admin has opened it. */
export function barred(reach: Reach | undefined, destination: Pick<Destination, 'host' | 'port'>): Barred | undefined {
  const host = hostName(destination.host);
  const cause = reach && barOf(verdictOn(reach, host), destination.port);
  if (!cause || (cause === 'unapproved' && isLoopback(host))) return undefined;
  return { host, cause };
}

/** For the model, a line for each cause. `tool` takes `hosts`. */
export function notesOnBarred(all: Barred[], tool: string): string[] {
  return [...Map.groupBy(all, ({ cause }) => cause)].map(([cause, some]) => {
    const hosts = [...new Set(some.map(({ host }) => host))];
    return cause === 'unapproved' ? noteOnUnapproved(hosts, tool) : `[${whyBarred(cause, listHosts(hosts))}]`;
  });
}
