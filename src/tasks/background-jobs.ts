import type { Selectable } from 'kysely';
import { inheritWriters, otherWriters } from '../access/rights.ts';
import { shorten } from '../client/markdown.ts';
import type { Db } from '../store/database.ts';
import { type Tables, withoutNul } from '../store/tables.ts';
import { type CallScope, lockUnfinishedCall } from './calls.ts';
import type { Change } from './change.ts';
import { lockChat, placeOfChat } from './chats.ts';
import { halt } from './control/halts.ts';
import { submit } from './intake/submit.ts';
import { openTaskIn } from './lifecycle.ts';
import { placeOfTask } from './task-rows.ts';
import { markOutsideContent } from './tickets/undo.ts';

export type BackgroundJob = Selectable<Tables['backgroundJobs']>;

export const MAX_BACKGROUND_JOBS = 10;

/**
 * Hands a call's running job over to its chat, or has it killed and returns false if the chat has too many.
 * If a stop got in first, that stop has it killed.
 */
export async function adoptJob(change: Change, call: CallScope, command: string): Promise<boolean> {
  const { id, chatId, conversationId, taskId, personId } = call;
  if (!(await lockUnfinishedCall(change, id)) || (await findBackgroundJob(change.db, id))) return true;
  if ((await runningJobsOf(change.db, chatId)).length >= MAX_BACKGROUND_JOBS) {
    await halt(change, { chatId, jobIds: [id] });
    return false;
  }
  await change.db
    .insertInto('backgroundJobs')
    .values({ id, chatId, conversationId, taskId, personId, command: withoutNul(command), state: 'running' })
    .execute();
  change.emit(call, { type: 'job_started', jobId: id, command: shorten(command, 2000) });
  change.nudge('watch-job', id);
  return true;
}

export function findBackgroundJob(db: Db, jobId: string): Promise<BackgroundJob | undefined> {
  return db.selectFrom('backgroundJobs').selectAll().where('id', '=', jobId).executeTakeFirst();
}

export function runningJobsOf(db: Db, chatId: string): Promise<BackgroundJob[]> {
  return db
    .selectFrom('backgroundJobs')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('state', '=', 'running')
    .orderBy('startedAt')
    .execute();
}

/** Tells the sub-agent that started it if that still runs, or else the chat's current conversation: once, unless the job was stopped. */
export async function reportJobEnd(change: Change, job: BackgroundJob, report: string): Promise<void> {
  const chat = await lockChat(change, job.chatId);
  const ended = await change.db
    .updateTable('backgroundJobs')
    .set({ state: 'ended' })
    .where('id', '=', job.id)
    .where('state', '!=', 'stopped')
    .returning('id')
    .executeTakeFirst();
  if (!ended) return;

  const notice = {
    sourceId: `job/${job.id}`,
    personId: job.personId,
    author: 'Holdfast',
    kind: 'notice',
    text: report,
  } as const;
  const starter = await openTaskIn(change.db, job.conversationId);
  const place = starter?.parentId ? placeOfTask(starter) : placeOfChat(chat);
  const { taskId, outcome } = await submit(change, place, notice);
  await markOutsideContent(change.db, place.conversationId);
  await inheritWriters(change.db, taskId, await otherWriters(change.db, job.taskId, job.personId));
  if (outcome !== 'repeated') change.emit(job, { type: 'job_ended', jobId: job.id });
  change.nudge('wake', taskId);
}

/** Has a chat's running jobs killed with no report, and returns their commands. The caller holds the chat's lock. */
export async function stopBackgroundJobs(
  change: Change,
  chatId: string,
  only: { id?: string; taskId?: string; conversationId?: string; personId?: string } = {},
): Promise<string[]> {
  const jobs = await change.db
    .updateTable('backgroundJobs')
    .set({ state: 'stopped' })
    .where((eb) => eb.and({ ...only, chatId, state: 'running' }))
    .returningAll()
    .execute();
  for (const job of jobs) change.emit(job, { type: 'job_ended', jobId: job.id });
  await halt(change, { chatId, jobIds: jobs.map(({ id }) => id) });
  return jobs.map(({ command }) => command);
}
