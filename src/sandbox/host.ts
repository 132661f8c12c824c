import type { Backend } from './backend.ts';
import { commandEnvironment } from './environment.ts';
import { SandboxError } from './sandbox.ts';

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
        environment: (purpose) => commandEnvironment({ workspace: files, tmp, path, purpose }),
        confine: (argv) => argv,
        leave() {},
      };
    },
    async close() {},
  };
}
