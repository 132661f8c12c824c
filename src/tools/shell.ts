import { z } from 'zod';
import type { CallResult } from '../contracts/transcript.ts';
import { adoptJob, MAX_BACKGROUND_JOBS, runningJobsOf } from '../tasks/index.ts';
import { afterLackOfKit } from './kits.ts';
import { reportJob } from './long-output.ts';
import { defineTool, failure, type ToolContext } from './tool.ts';

const DEFAULT_TIMEOUT_SECS = 600;
const MAX_TIMEOUT_SECS = 7 * 24 * 3600;

// Linux passes no single argument above 128 KiB.
export const Command = z.string().min(1).max(100_000);

/** Runs the call's job, or re-attaches to it, and reports how it went. */
export async function runInForeground(
  command: string,
  context: ToolContext,
  timeoutSecs = DEFAULT_TIMEOUT_SECS,
): Promise<CallResult> {
  const { call, workspace, signal, showOutput, secrets } = context;
  const job = workspace.job(call.id);
  await job.start({ command, timeoutMs: timeoutSecs * 1000, interactive: false, secrets: await secrets() });
  const end = await job.wait({ signal, onOutput: showOutput });
  return afterLackOfKit(await reportJob(workspace, call.id, end), context);
}

async function runInBackground(
  command: string,
  { call, workspace, tasks, actor, secrets }: ToolContext,
  timeoutSecs = MAX_TIMEOUT_SECS,
) {
  const others = (await runningJobsOf(tasks, call.chatId)).filter(({ id }) => id !== call.id);
  const tooMany = `A chat can have ${MAX_BACKGROUND_JOBS} background jobs. End one with job_kill.`;
  if (others.length >= MAX_BACKGROUND_JOBS)
    return failure(`Not run. ${tooMany} Running: ${others.map(({ id }) => id).join(', ')}.`);

  await workspace
    .job(call.id)
    .start({ command, timeoutMs: timeoutSecs * 1000, interactive: true, secrets: await secrets() });
  if (!(await tasks.withChat(call.chatId, actor, (chat) => adoptJob(chat, call, command))))
    return failure(`Started, and killed again. ${tooMany}`);
  return `Started job ${call.id}. You will be told when it ends, also after you have answered.`;
}

export const executeCommand = defineTool({
  name: 'execute_command',
  look: { icon: 'terminal', verb: '', noun: 'command', shownAs: 'command' },
  description:
    'Run a shell command in /workspace. Processes that it leaves behind end with it, so start servers and other lasting work with background.',
  effect: 'job',
  bringsOutside: true,
  input: z.object({
    command: Command,
    timeout_secs: z.number().positive().max(MAX_TIMEOUT_SECS).optional().describe(`Default ${DEFAULT_TIMEOUT_SECS}.`),
    background: z.boolean().optional().describe('Return a job id at once.'),
  }),
  subject: ({ command }) => command,
  touches: ({ command }) => ({ commands: [command] }),
  run: ({ command, timeout_secs, background }, context) =>
    background ? runInBackground(command, context, timeout_secs) : runInForeground(command, context, timeout_secs),
});
