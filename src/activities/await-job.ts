import type { AgentParts } from '../agent/parts.ts';
import { shorten } from '../client/markdown.ts';
import { findBackgroundJob, reportJobEnd } from '../tasks/background-jobs.ts';
import { reportJob } from '../tools/long-output.ts';

export async function awaitJob(
  { tasks, sandbox, mask }: Pick<AgentParts, 'tasks' | 'sandbox' | 'mask'>,
  jobId: string,
  signal: AbortSignal,
): Promise<void> {
  const job = await findBackgroundJob(tasks.db, jobId);
  if (!job || job.state === 'stopped') return;

  const workspace = sandbox.workspace(job.chatId);
  const { text } = await reportJob(workspace, jobId, await workspace.job(jobId).wait({ signal }));
  const report = `Background job ${jobId} has ended.\n$ ${shorten(job.command, 500)}\n${text}`;
  await tasks.transact((change) => reportJobEnd(change, job, mask(report)));
}
