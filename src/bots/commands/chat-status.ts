import { code, plain } from '../../client/markdown.ts';
import { count, describeCall, duration, tokenCount } from '../../client/wording.ts';
import type { Db } from '../../store/database.ts';
import { runningJobsOf } from '../../tasks/background-jobs.ts';
import { unfinishedCalls } from '../../tasks/calls.ts';
import type { Chat } from '../../tasks/chats.ts';
import { describeChild } from '../../tasks/children/report.ts';
import { liveChildrenOf } from '../../tasks/children/tree.ts';
import { liveTasksOf } from '../../tasks/control/stop.ts';
import { readConversation } from '../../tasks/conversations.ts';
import type { Task } from '../../tasks/task-rows.ts';

const since = (moment: Date) => duration(Date.now() - moment.getTime());

async function describeTask(db: Db, task: Task): Promise<string> {
  const request = await db
    .selectFrom('inputs')
    .select('text')
    .where('taskId', '=', task.id)
    .orderBy('id')
    .executeTakeFirst();
  const subject = code(request ? request.text || 'a file' : '/compact', 60);
  if (task.state === 'queued' || task.pause) return `**${task.pause ? 'Paused' : 'Queued'}:** ${subject}`;

  const calls = (await unfinishedCalls(db, task.id)).filter((call) => call.claimedAt || call.askedBy);
  const now = calls.map((call) => `- ${code(describeCall(call))}${call.claimedAt ? '' : ' awaits approval'}`);
  now.push(...(await liveChildrenOf(db, task.id)).map((child) => `- ${plain(describeChild(child))}`));
  if (now.length === 0) now.push(task.trouble ? `- ${plain(task.trouble.cause)}` : '- Waiting for the model');
  return [`**Working for ${since(task.createdAt)}:** ${subject}`, ...now].join('\n');
}

async function describeJobs(db: Db, chat: Chat): Promise<string[]> {
  const jobs = await runningJobsOf(db, chat.id);
  const lines = jobs.map(({ command, startedAt }) => `- ${code(command)} for ${since(startedAt)}`);
  return jobs.length ? [['**Background jobs**', ...lines].join('\n')] : [];
}

async function describeUndelivered(db: Db, chat: Chat): Promise<string[]> {
  const failed = await db
    .selectFrom('outbox')
    .select('cause')
    .where('conversationId', '=', chat.conversationId)
    .where('state', '=', 'failed')
    .orderBy('id', 'desc')
    .execute();
  return failed[0]
    ? [`⚠️ ${count(failed.length, 'message')} could not be delivered. ${plain(failed[0].cause ?? '')}`]
    : [];
}

async function describeContext(db: Db, chat: Chat): Promise<string[]> {
  const { measured } = await readConversation(db, chat.conversationId);
  return measured ? [`Context: ${tokenCount(measured.tokens)} of ${tokenCount(measured.windowTokens)} tokens.`] : [];
}

/** The reply to /status. */
export async function describeChat(db: Db, chat: Chat): Promise<string> {
  const work: string[] = [];
  for (const task of await liveTasksOf(db, chat.id)) work.push(await describeTask(db, task));
  work.push(...(await describeJobs(db, chat)));
  if (work.length === 0) work.push('Nothing is running.');
  return [...work, ...(await describeContext(db, chat)), ...(await describeUndelivered(db, chat))].join('\n\n');
}
