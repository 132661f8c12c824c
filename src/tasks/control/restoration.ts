// A backup is a moment of the past. Its commands do not run here, and what came after it may have happened elsewhere.

import { dbOf } from '../../store/database.ts';
import { reportJobEnd } from '../background-jobs.ts';
import { findCall, finishCall, updateCall } from '../calls.ts';
import type { Change } from '../change.ts';
import { askBeforeGoingOn, noteAlive } from './downtime.ts';

const UNKNOWN =
  'Interrupted, outcome unknown: this had started when a backup was made, and Holdfast was restored from that backup. It was not run again. Check what it did before repeating it.';

/** With no job's record to say that a command has run, another attempt would start it anew. */
async function settleStartedCalls(change: Change): Promise<void> {
  const started = await dbOf(change)
    .selectFrom('calls')
    .select('id')
    .where('result', 'is', null)
    .where('claimedAt', 'is not', null)
    // One that waits for an answer, a child or a time has no effect under way.
    .where((eb) => eb.or([eb('waiting', '=', false), eb('askedBy', 'is not', null)]))
    .execute();
  for (const { id } of started) {
    const call = await findCall(change, id);
    if (!call) continue;
    const chat = await change.lock(call.chatId);
    // Its files came with the backup. Left with the other machine's epoch, they would pass for lost with the power.
    await updateCall(chat, id, { unflushedIn: null });
    await finishCall(chat, call, id, { ok: false, text: UNKNOWN, isUnknown: true });
  }
}

/** For a database that was just restored, before any service runs on it. */
export async function holdRestoredWork(change: Change, madeAt: string): Promise<void> {
  await settleStartedCalls(change);
  for (const job of await dbOf(change)
    .selectFrom('backgroundJobs')
    .selectAll()
    .where('state', '=', 'running')
    .execute()) {
    await reportJobEnd(await change.lock(job.chatId), job, 'is gone', UNKNOWN);
  }
  const when = `${madeAt.slice(0, 16).replace('T', ' ')} UTC`;
  await askBeforeGoingOn(change, `I was restored from a backup of ${when}, and do not know what I did after that.`);
  await noteAlive(change);
}
