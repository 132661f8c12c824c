import type Docker from 'dockerode';
import type { SandboxSettings } from '../../config/sections/sandbox.ts';
import { privateRanges } from '../private-ranges.ts';
import { NO_PROJECT, tolerate } from './engine.ts';

/** All sandboxes are on this network, and nothing else is. */
export const NETWORK = 'holdfast-sandboxes';

export async function ensureNetwork(docker: Docker): Promise<void> {
  if (await docker.getNetwork(NETWORK).inspect().catch(tolerate(404))) return;
  // An older engine lets two networks have one name, but not one bridge.
  const Options = { 'com.docker.network.bridge.enable_icc': 'false', 'com.docker.network.bridge.name': 'holdfast0' };
  await docker
    .createNetwork({ Name: NETWORK, CheckDuplicate: true, EnableIPv6: false, Options })
    .catch(async (error) => {
      if (!(await docker.getNetwork(NETWORK).inspect().catch(tolerate(404)))) throw error;
    });
}

/** Sets the firewall of a container's network namespace from a second one, since the first has no right to. */
export async function fence(docker: Docker, name: string, settings: SandboxSettings): Promise<void> {
  const rules = [
    '-o lo -j ACCEPT',
    // Docker's resolver asks from in here, as root, and the host's nameserver may be private.
    ...['udp', 'tcp'].map((protocol) => `-p ${protocol} --dport 53 -m owner --uid-owner 0 -j ACCEPT`),
    ...settings.SANDBOX_ALLOWED_ADDRESSES.flatMap((entry) => ('range' in entry ? `-d ${entry.range} -j ACCEPT` : [])),
    ...privateRanges().map((range) => `-d ${range} -j REJECT`),
  ];
  const table = ['*filter', ...rules.map((rule) => `-A OUTPUT ${rule}`), 'COMMIT'].join('\n');
  const helper = await docker.createContainer({
    Image: settings.SANDBOX_IMAGE,
    Entrypoint: ['sh', '-c', 'echo "$0" | iptables-restore', table],
    User: '0',
    Tty: true,
    Labels: NO_PROJECT,
    HostConfig: { NetworkMode: `container:${name}`, CapDrop: ['ALL'], CapAdd: ['NET_ADMIN', 'NET_RAW'] },
  });
  try {
    await helper.start();
    if ((await helper.wait()).StatusCode === 0) return;
    throw new Error(`its firewall could not be set: ${await helper.logs({ stdout: true })}`);
  } finally {
    await helper.remove({ force: true });
  }
}
