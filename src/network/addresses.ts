// What kind of address it is.
import type { LookupAddress } from 'node:dns';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

/** Azure's platform services, which have a public address but are the host's alone. */
const AZURE_PLATFORM = '168.63.129.16';
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
const FAKE_IPS = ipaddr.IPv4.parseCIDR('198.18.0.0/15');

export const arePublic = (found: LookupAddress[]) => found.length > 0 && found.every(isPublic);

/** Clash and its kin make up an address for every name. Their IPv6 ones differ, and come beside one of these. */
export function areFake(found: LookupAddress[]): boolean {
  const ipv4 = found.filter(({ family }) => family === 4);
  return ipv4.length > 0 && ipv4.every(({ address }) => ipaddr.IPv4.parse(address).match(FAKE_IPS));
}

function isPublic(found: LookupAddress): boolean {
  let address = ipaddr.process(found.address);
  // On a network with only IPv6, this is how every IPv4 host is reached.
  if (address.range() === 'rfc6052') address = ipaddr.fromByteArray(address.toByteArray().slice(-4));
  if (address instanceof ipaddr.IPv6 && !address.match(GLOBAL_IPV6)) return false;
  return address.range() === 'unicast' && ![AZURE_PLATFORM, ...ownAddresses()].includes(address.toString());
}

/** A service that listens on all of this machine's addresses is private too, even where one of them is public. */
function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((found = []) => found.map(({ address }) => address));
}
