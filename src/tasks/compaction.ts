import type { CompactionTrigger } from '../contracts/tasks.ts';
import type { Db } from '../store/database.ts';
import type { Change, Place } from './change.ts';
import { createTask, openTaskIn, setTrouble } from './lifecycle.ts';
import { say } from './outbox.ts';
import { lockTask, placeOfTask } from './task-rows.ts';

import { insertTurn, notice } from './transcript.ts';

/** Every trigger comes through here. The task compacts before its next model request. */
export async function askForCompaction(db: Db, taskId: string, trigger: CompactionTrigger | null): Promise<void> {
  await db.updateTable('tasks').set({ compactionDue: trigger }).where('id', '=', taskId).execute();
}

/** For a person who asks. With no task open, one with no input does the work. The caller holds the chat's lock. */
export async function compactNow(change: Change, place: Place, personId: string): Promise<void> {
  const open = await openTaskIn(change.db, place.conversationId);
  const taskId = open?.id ?? crypto.randomUUID();
  if (!open) await createTask(change, { ...place, taskId }, personId);
  await askForCompaction(change.db, taskId, 'asked');
}

export interface Compacted {
  /** Absent if there was nothing to compact. */
  swap?: {
    /** The turn that the summary must become. */
    turn: number;
    summary: string;
    /** The first turn that stays as it is. */
    firstKept: number;
    tokensBefore: number;
    tokensAfter: number;
  };
  /** For the user. */
  note?: string;
}

/** Swaps old turns for their summary, all at once. No turn is deleted: the transcript only starts later. */
export async function commitCompaction(change: Change, taskId: string, { swap, note }: Compacted): Promise<void> {
  const task = await lockTask(change, taskId);
  if (task?.state !== 'open' || !task.compactionDue) return;
  if (swap && !(await insertTurn(change.db, task, swap.turn, notice(swap.summary), swap.firstKept))) return;

  if (swap) {
    const fresh = { summaryTurn: swap.turn, firstTurn: swap.firstKept, prompt: null, measured: null };
    await change.db.updateTable('conversations').set(fresh).where('id', '=', task.conversationId).execute();
  }
  await askForCompaction(change.db, taskId, null);
  if (task.trouble) await setTrouble(change, task, null);
  if (swap)
    change.emit(placeOfTask(task), {
      type: 'compacted',
      tokensBefore: swap.tokensBefore,
      tokensAfter: swap.tokensAfter,
    });
  if (note) await say(change, placeOfTask(task), 'note', { text: note });
}
