import { networkInterfaces } from 'node:os';
import type { AllowedAddress } from '../../config/sandbox-settings.ts';

/** From a range set aside for documentation, so they hide no real address. */
const GUEST = '192.0.2.254';
export const NAMESERVER = '192.0.2.253';

const PRIVATE_RANGES = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '224.0.0.0/3',
  // Azure's platform services, which have a public address but are the host's alone.
  '168.63.129.16/32',
];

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
  const closed = new Set([...PRIVATE_RANGES, ...hostAddresses().map(normalised)]);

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

/** A service that listens on all of the host's addresses is private too, even where one of them is public. */
function hostAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, address }) => family === 'IPv4' && !address.startsWith('127.'))
    .map(({ address }) => address);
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
