import type { Backend } from './backend.ts';
import { asAssignments, commandEnvironment } from './environment.ts';
import { SandboxError } from './sandbox.ts';

// A group of its own keeps a command's `kill 0` from the job's wrapper. The coprocess ends that group when this shell ends.
// The shell's own output goes first, or it would report a quick command as "Done".
const IN_OWN_GROUP = `set -m
exec 5>&1 6>&2 >/dev/null 2>&1
"$@" >&5 2>&6 5>&- 6>&- & job=$!
exec 5>&- 6>&-
coproc { read -r; kill -KILL -- -$job; }
wait $job`;

export function inOwnGroup(bash: string, command: string[]): string[] {
  return [bash, '--norc', '-c', IN_OWN_GROUP, 'bash', ...command];
}

/** No confinement: commands have all the rights of this process, though not its environment. */
export function hostBackend(): Backend {
  return {
    owner: undefined,
    async enter({ files, tmp }) {
      if (process.platform !== 'linux') throw new SandboxError('Commands cannot run: they need Linux.');
      const path = process.env.PATH?.split(':') ?? [];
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
