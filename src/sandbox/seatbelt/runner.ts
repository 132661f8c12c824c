/**
 * seatbelt-runner POLICY ARGV...: runs one program under Seatbelt. Its way to the internet is a proxy in this process,
 * which is why that is not the service's: a job keeps its network through a restart.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { BlockList, isIP } from 'node:net';
import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import type { Reach } from '../../contracts/egress.ts';
import { barOf, hostName, verdictOn } from '../../network/reach.ts';
import { quoted } from '../../text/shell.ts';
import type { Entry } from '../egress/ledger.ts';
import type { Policy } from './backend.ts';

const [json = '', ...argv] = process.argv.slice(2);
const { config, isOnline, isGuarded, closed, aside, descriptors }: Policy = JSON.parse(json);
const { GUARD = '{}', ...env } = process.env;
const { reach, ledger }: { reach?: Reach; ledger: string } = JSON.parse(GUARD);

// Below its working folder the runtime forbids writing dotfiles and git's hooks, so that no repository could be cloned.
const workspace = process.cwd();
process.chdir(aside);

const blocked = new BlockList();
for (const [address = '', bits = '32'] of closed.map((range) => range.split('/')))
  blocked.addSubnet(address, Number(bits));

function isWithinReach(typed: string, port = 443): boolean {
  if (!reach) return !isGuarded;
  const host = hostName(typed);
  const bar = barOf(verdictOn(reach, host), port);
  const outcome = bar === 'unapproved' ? bar : bar ? 'refused' : 'made';
  appendFileSync(ledger, `${JSON.stringify({ host, port, outcome } satisfies Entry)}\n`);
  return outcome === 'made';
}

// The runtime itself checks what a name resolves to.
await SandboxManager.initialize(
  config,
  async ({ host, port }) =>
    isOnline && !host.includes(':') && !(isIP(host) && blocked.check(host)) && isWithinReach(host, port),
);

// The program comes through a descriptor, as the runtime would quote it twice more into a single argument.
const child = spawn(await SandboxManager.wrapWithSandbox('eval "exec $(cat <&4) 4<&-"'), {
  cwd: workspace,
  env,
  shell: true,
  stdio: [0, 1, 2, descriptors > 3 ? 3 : 'ignore', 'pipe'],
});
const program = child.stdio[4] as Duplex;
program.on('error', () => program.destroy()).end(argv.map(quoted).join(' '));
await once(child, 'exit');
await SandboxManager.reset();
process.exit(child.signalCode ? 128 + constants.signals[child.signalCode] : child.exitCode);
