import type { SandboxTerms } from '../contracts/projects.ts';
import { type Projects, type Sandbox, SandboxError } from '../sandbox/sandbox.ts';
import type { Caller } from './guard.ts';

export function projectsOf({ projects }: Sandbox): Projects {
  if (projects) return projects;
  throw new SandboxError(
    'This sandbox cannot mount folders or take one chat offline. That needs SANDBOX_BACKEND=bubblewrap.',
  );
}

/** The terms with real paths, or undefined for the usual ones. Throws a SandboxError unless all can be granted. */
export function grantable(sandbox: Sandbox, caller: Caller | undefined, asked: SandboxTerms): SandboxTerms | undefined {
  const mounts = asked.project !== undefined || asked.read.length > 0 || asked.write.length > 0;
  if (mounts && !caller?.isLocal) {
    throw new SandboxError("Only the owner's terminal on the service's own machine can mount a folder.");
  }
  return mounts || asked.offline ? projectsOf(sandbox).vet(asked) : undefined;
}
