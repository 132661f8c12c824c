import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { toText } from '../job-output.ts';
import { showingInstall } from '../kits.ts';
import type { Job, Sandbox, Workspace } from '../sandbox.ts';
import { checkedId } from '../workspace.ts';
import type { Line } from './line.ts';
import type { Arguments } from './protocol.ts';

const AT_ONCE_MS = 1000;

/** The sandbox of a broker. Its back end, its caps and all its files are the broker's. `vet` may refuse a job. */
export function reachBroker(line: Line, vet: (workspaceId: string) => void): Sandbox {
  return {
    workspace: (id) => remoteWorkspace(line, checkedId(id), vet),
    forgetJobs: (expiry) => line.ask('forgetJobs', expiry),
    traits: (signal) => line.ask('traits', {}, signal),
    pack: () => line.once('pack', {}),
    unpack: async (archive) => JSON.parse(await text(line.once('unpack', {}, archive))).result,
    stackLogs: {
      sources: (query) => line.ask('logSources', query),
      fetch: (query) => line.ask('logs', query),
    },
    close: async () => line.close(),
  };
}

function remoteWorkspace(line: Line, workspace: string, vet: (workspaceId: string) => void): Workspace {
  return {
    job: (id) => remoteJob(line, { workspace, job: checkedId(id) }, vet),
    read: (path) => line.once('read', { workspace, path }),

    async write(path, content) {
      await buffer(
        line.once('write', { workspace, path }, typeof content === 'string' ? [Buffer.from(content)] : content),
      );
    },

    async inspect(argv, { signal, maxBytes, input }) {
      const { base64, ...inspection } = await line.ask('inspect', { workspace, argv, maxBytes }, signal, input);
      const bytes = Buffer.from(base64, 'base64');
      return { ...inspection, bytes, stdout: toText(bytes, { stream: inspection.truncated }) };
    },

    async provide(kit, providing) {
      const asked = line.ask('provide', { workspace, kit }, providing.signal);
      // It answers at once unless it installs.
      return (await Promise.race([asked, sleep(AT_ONCE_MS, undefined)])) ?? showingInstall(kit, providing, () => asked);
    },

    flush: () => line.ask('flush', { workspace }),
    recreate: () => line.ask('recreate', { workspace }),
  };
}

function remoteJob(line: Line, which: Arguments<'end'>, vet: (workspaceId: string) => void): Job {
  return {
    async start(spec) {
      vet(which.workspace);
      await line.ask('start', { ...which, spec });
    },

    async wait({ signal, onOutput }) {
      let seen = '';
      while (true) {
        const { end, latest } = await line.ask('wait', { ...which, watch: onOutput !== undefined, seen }, signal);
        if (end) return end;
        if (latest !== undefined) onOutput?.(latest);
        seen = latest ?? seen;
      }
    },

    end: () => line.ask('end', which),
    connections: () => line.ask('connections', which),
    output: (limits) => line.ask('output', { ...which, ...limits }),
    saveOutput: (path) => line.ask('saveOutput', { ...which, path }),
    input: async (typed) => void (await buffer(line.once('input', { ...which, text: typed }))),
    kill: () => line.ask('kill', which),
    forget: () => line.ask('forget', which),
  };
}
