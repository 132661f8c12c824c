import type { Backend } from './backend.ts';
import { asAssignments, commandEnvironment } from './environment.ts';
import { openKits } from './kits.ts';
import { SandboxError } from './sandbox.ts';

// A group of its own keeps a command's `kill 0` from the job's wrapper. The coprocess ends that group when this shell ends.
// It is there first, and hears of the group before the command begins, so a kill at any moment leaves nothing running.
// The shell's own output goes first, or it would report a quick command as "Done".
const IN_OWN_GROUP = `set -m
exec 5>&1 6>&2 >/dev/null 2>&1
coproc { exec 5>&- 6>&-; read -r job || exit; read -r; kill -KILL -- -$job; }
exec 7>&\${COPROC[1]}
{ echo $BASHPID >&7 && exec "$@" >&5 2>&6 5>&- 6>&- 7>&-; } &
exec 5>&- 6>&-
wait $!`;

export function inOwnGroup(bash: string, command: string[]): string[] {
  return [bash, '--norc', '-c', IN_OWN_GROUP, 'bash', ...command];
}

/** No confinement: commands have all the rights of this process, though not its environment. */
export function hostBackend({ home }: { home: string }): Backend {
  const kits = openKits(home);
  return {
    owner: undefined,
    provide: kits.provide,
    traits: () => ({ network: 'direct', mountsWorkspace: false }),
    async enter({ files, tmp }) {
      if (process.platform !== 'linux') throw new SandboxError('Commands cannot run: they need Linux.');
      const path = [...kits.path(), ...(process.env.PATH?.split(':') ?? [])];
      return {
        entrance: [],
        lease: undefined,
        confine(argv, purpose) {
          const variables = asAssignments(commandEnvironment({ workspace: files, tmp, path, purpose }));
          const command = ['env', ...variables, ...argv];
          return purpose === 'job' ? inOwnGroup('bash', command) : command;
        },
        leave() {},
      };
    },
    async close() {},
  };
}
