/** How commands get to the internet: through pasta where the machine can run it, and otherwise through a proxy. */
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { AllowedAddress } from '../../config/sections/sandbox.ts';
import { planRoutes, type Routes } from './routes.ts';

const PROXY = join(import.meta.dirname, 'proxy.py');

/** From a range set aside for documentation, so they hide no real address. */
const GUEST = '192.0.2.254';
export const NAMESERVER = '192.0.2.253';

/** Above the ports that the kernel hands out. */
const PROXY_PORT = 61_080;
const PROXY_URL = `http://127.0.0.1:${PROXY_PORT}`;
const LOCAL = 'localhost,127.0.0.1,::1';

export const PROXY_VARIABLES = {
  ...{ HTTP_PROXY: PROXY_URL, HTTPS_PROXY: PROXY_URL, NO_PROXY: LOCAL },
  ...{ http_proxy: PROXY_URL, https_proxy: PROXY_URL, no_proxy: LOCAL },
  NODE_USE_ENV_PROXY: '1',
};

/** What holder.py makes a workspace's network from. */
export interface NetworkPlan extends Routes {
  address: string;
  gateway: string;
  /** The command line. Without it, or if the device fails, the proxy is used. */
  pasta: string[];
  /** The script, and its first argument. */
  proxy: string[];
  proxyPort: number;
  /** The ports of the host's loopback that are forwarded. */
  ports: number[];
}

/** Why pasta cannot work here, if it cannot. */
export function obstacleTo(pasta: string | undefined): string | undefined {
  if (!pasta) return 'pasta is not installed';
  try {
    closeSync(openSync('/dev/net/tun', 'r+'));
    return undefined;
  } catch {
    return "Holdfast's user cannot open /dev/net/tun";
  }
}

export function planNetwork(pasta: string | undefined, allowed: AllowedAddress[]): NetworkPlan {
  const ports = [...new Set(allowed.flatMap((entry) => ('loopbackPort' in entry ? entry.loopbackPort : [])))];
  const routes = planRoutes(allowed);
  const options = [
    ...['--foreground', '--quiet', '--ipv4-only', '--no-dhcp', '--no-map-gw'],
    ...['--address', GUEST, '--netmask', '30', '--gateway', NAMESERVER, '--dns-forward', NAMESERVER],
    ...['--tcp-ports', 'none', '--udp-ports', 'none', '--udp-ns', 'none', '--tcp-ns', ports.join(',') || 'none'],
  ];
  return {
    ...routes,
    address: GUEST,
    gateway: NAMESERVER,
    pasta: pasta ? [pasta, ...options] : [],
    proxy: [PROXY, JSON.stringify(routes)],
    proxyPort: PROXY_PORT,
    ports,
  };
}
