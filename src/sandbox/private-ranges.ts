import { networkInterfaces } from 'node:os';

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

/** The IPv4 ranges and addresses that commands are kept from, unless the operator names them. */
export function privateRanges(): string[] {
  return [...PRIVATE_RANGES, ...hostAddresses()];
}

/** A service that listens on all of the host's addresses is private too, even where one of them is public. */
function hostAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, address }) => family === 'IPv4' && !address.startsWith('127.'))
    .map(({ address }) => address);
}
