import type { Briefer, Briefings } from '../contracts/briefing.ts';
import type { SandboxTraits } from '../contracts/sandbox.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** A reply that needs no command does not wait for a broker that is away. */
const PATIENCE_MS = 1000;

const NETWORKS: Record<SandboxTraits['network'], string | undefined> = {
  direct: undefined,
  proxy:
    'Commands reach the internet only through the proxy in $HTTPS_PROXY, as pip, npm, git and curl do. DNS lookups, ping and other connections fail.',
  none: 'Commands have no network. So pip and npm can download nothing.',
};

const NO_MOUNT = 'Commands start in the workspace, but only the file tools know it as /workspace. Use relative paths.';

/** Where the sandbox does less than the system text says. */
export function briefOnSandbox(sandbox: Sandbox): Briefer {
  let traits: SandboxTraits | undefined;

  return async ({ chatId, listsAbilities }): Promise<Briefings> => {
    if (!listsAbilities) return {};
    traits = await sandbox.traits(AbortSignal.timeout(PATIENCE_MS)).catch(() => traits);
    if (!traits) return {};
    const network = sandbox.projects?.termsOf(chatId)?.offline ? 'none' : traits.network;
    const limits = [NETWORKS[network], !traits.mountsWorkspace && NO_MOUNT].filter(Boolean);
    return limits.length > 0 ? { 'limits of the sandbox': `# Limits of the sandbox\n${limits.join('\n')}` } : {};
  };
}
