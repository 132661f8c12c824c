import type { SandboxSettings } from '../config/sections/sandbox.ts';
import type { Keeper } from './backend.ts';
import { loadOf, outputCapMb } from './caps.ts';
import { JobCgroups } from './cgroups.ts';
import { wrapperCommand } from './job-wrapper.ts';
import { allProcesses, allProcessesSoon, killSession, runsWithArgument, sessionTrees } from './processes.ts';
import { requireProgram } from './programs.ts';
import type { Spawner } from './spawner.ts';

/** Each wrapper leads a session on this machine, whose number is its job's claim. */
export function localKeeper(spawner: Spawner, settings: SandboxSettings): Keeper {
  const cgroups = new JobCgroups(settings);
  let bash: string | undefined;

  return {
    async start({ record, spec, folders, visit }) {
      bash ??= requireProgram('bash', 'Bash');
      const confined = visit.confine([bash, '--norc', '-c', '--', spec.command, 'bash'], 'job', spec.variables);
      const command = wrapperCommand({ bash, record, spec, outputMb: outputCapMb(settings), confined });
      const cgroup = await cgroups.make();
      const spawned = await spawner.start({
        argv: [...cgroup.prefix, ...visit.entrance, ...command],
        folder: folders.files,
        lease: visit.lease,
        variables: spec.secrets ?? {},
      });
      spawned.events.addEventListener('end', cgroup.release);
      return spawned;
    },

    isRunning(record) {
      const session = record.claim();
      return typeof session === 'number' && runsWithArgument(session, record.marker);
    },

    async kill(record) {
      const session = record.claim();
      if (typeof session !== 'number') return;
      // The number may have gone to a stranger. The session is the job's while a member of it carries the marker.
      const processes = await allProcessesSoon();
      const members = processes.filter((facts) => facts.session === session);
      if (members.some(({ pid }) => runsWithArgument(pid, record.marker))) await killSession(session, processes);
    },

    survey() {
      const treeOf = sessionTrees(allProcesses());
      return (record) => {
        const session = record.claim();
        return loadOf(typeof session === 'number' ? treeOf(session) : [], settings);
      };
    },

    async close() {
      cgroups.close();
    },
  };
}
