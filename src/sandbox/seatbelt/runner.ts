/**
 * seatbelt-runner POLICY ARGV...: runs one program under Seatbelt. Its way to the internet is a proxy in this process,
 * which is why that is not the service's: a job keeps its network through a restart.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BlockList, isIP } from 'node:net';
import { constants } from 'node:os';
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import type { Policy } from './backend.ts';

const [json = '', ...argv] = process.argv.slice(2);
const { config, isOnline, closed, descriptors }: Policy = JSON.parse(json);

const blocked = new BlockList();
for (const [address = '', bits = '32'] of closed.map((range) => range.split('/')))
  blocked.addSubnet(address, Number(bits));

// The runtime itself checks what a name resolves to.
await SandboxManager.initialize(
  config,
  async ({ host }) => isOnline && !host.includes(':') && !(isIP(host) && blocked.check(host)),
);

const quoted = argv.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
const child = spawn(await SandboxManager.wrapWithSandbox(quoted), {
  shell: true,
  stdio: Array.from({ length: descriptors }, (_, descriptor) => descriptor),
});
await once(child, 'exit');
await SandboxManager.reset();
process.exit(child.signalCode ? 128 + constants.signals[child.signalCode] : child.exitCode);
