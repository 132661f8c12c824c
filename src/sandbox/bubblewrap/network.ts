import type { AllowedAddress } from '../../config/sections/sandbox.ts';
import { privateRanges } from '../private-ranges.ts';

/** From a range set aside for documentation, so they hide no real address. */
const GUEST = '192.0.2.254';
export const NAMESERVER = '192.0.2.253';

/** What holder.py makes a workspace's network from. */
export interface NetworkPlan {
  address: string;
  gateway: string;
  open: string[];
  /** The more specific range wins, as in any routing table. */
  closed: string[];
  pasta: string[];
  /** How many ports of the host's loopback pasta forwards. */
  ports: number;
}

export function planNetwork(pasta: string, allowed: AllowedAddress[]): NetworkPlan {
  const named = allowed.flatMap((entry) => ('range' in entry ? entry.range : []));
  const ports = new Set(allowed.flatMap((entry) => ('loopbackPort' in entry ? entry.loopbackPort : [])));
  const open = new Set(named.map(normalised));
  const closed = new Set(privateRanges().map(normalised));

  return {
    address: GUEST,
    gateway: NAMESERVER,
    ports: ports.size,
    open: [...open.add('0.0.0.0/0')],
    closed: [...closed].filter((range) => range.startsWith('127.') || !named.some((outer) => contains(outer, range))),
    pasta: [
      ...[pasta, '--foreground', '--quiet', '--ipv4-only', '--no-dhcp', '--no-map-gw'],
      ...['--address', GUEST, '--netmask', '30', '--gateway', NAMESERVER, '--dns-forward', NAMESERVER],
      ...['--tcp-ports', 'none', '--udp-ports', 'none', '--udp-ns', 'none'],
      ...['--tcp-ns', [...ports].join(',') || 'none'],
    ],
  };
}

function parse(range: string): { first: number; bits: number } {
  const [address = '', bits = '32'] = range.split('/');
  const value = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
  return { first: value - (value % 2 ** (32 - Number(bits))), bits: Number(bits) };
}

/** As the kernel wants a route: with a length, and no bits set beyond it. */
function normalised(range: string): string {
  const { first, bits } = parse(range);
  return `${[24, 16, 8, 0].map((shift) => (first >>> shift) & 255).join('.')}/${bits}`;
}

function contains(outer: string, inner: string): boolean {
  const [a, b] = [parse(outer), parse(inner)];
  return a.bits <= b.bits && b.first >= a.first && b.first < a.first + 2 ** (32 - a.bits);
}
