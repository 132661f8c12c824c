import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { z } from 'zod';
import { sandboxSettings } from '../../src/config/sandbox-settings.ts';
import { openSandbox } from '../../src/sandbox/index.ts';

export const signal = new AbortController().signal;

/** Opens a sandbox with one workspace, and gives short ways to use it. */
export function open(home, settings, workspaceId) {
  const warnings = [];
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(JSON.parse(line).msg) });
  const sandbox = openSandbox({ home, settings: z.object(sandboxSettings).parse(settings), log });
  const workspace = sandbox.workspace(workspaceId);

  async function start(command, { id = crypto.randomUUID(), timeoutMs = 80_000, interactive = false } = {}) {
    const job = workspace.job(id);
    await job.start({ command, timeoutMs, interactive });
    return job;
  }

  async function run(command, options) {
    const job = await start(command, options);
    return { ...(await job.wait({ signal })), output: await printed(job) };
  }

  const read = async (path) => (await buffer(workspace.read(path))).toString();
  return { sandbox, workspace, warnings, start, run, read };
}

export async function printed(job) {
  const { head, tail } = await job.output({ headBytes: 20_000, tailBytes: 2000 });
  return head + tail;
}

export function succeeded(output) {
  return { kind: 'exited', exitCode: 0, output };
}
