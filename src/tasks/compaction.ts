import type { CompactionTrigger } from '../contracts/tasks.ts';
import { dbOf } from '../store/database.ts';
import type { LockedChat } from './change.ts';
import { createTask } from './lifecycle.ts';
import { type Draft, say } from './messages.ts';
import { placeOfTask, type Task } from './place.ts';
import { openTaskIn, setTrouble, updateTask } from './task-rows.ts';
import { insertTurn, notice } from './transcript.ts';

/** Every trigger comes through here. The task compacts before its next model request. */
export async function askForCompaction(
  chat: LockedChat,
  taskId: string,
  trigger: CompactionTrigger | null,
): Promise<void> {
  await updateTask(chat, taskId, { compactionDue: trigger });
}

/** For a person who asks. With no task open, one with no input does the work. */
export async function compactNow(chat: LockedChat, conversationId: string, personId: string): Promise<void> {
  const task =
    (await openTaskIn(chat, conversationId)) ??
    (await createTask(chat, { kind: 'compaction', conversationId, personId }));
  await askForCompaction(chat, task.id, 'asked');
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
  note?: Draft;
}

/** Swaps old turns for their summary, all at once. No turn is deleted: the transcript only starts later. */
export async function commitCompaction(chat: LockedChat, task: Task, { swap, note }: Compacted): Promise<void> {
  if (task.state !== 'open' || !task.compactionDue) return;
  if (swap) {
    const { turn, summary, firstKept, tokensBefore, tokensAfter } = swap;
    if (!(await insertTurn(chat, task, turn, notice(summary), firstKept))) return;
    const fresh = { summaryTurn: turn, firstTurn: firstKept, prompt: null, measured: null };
    await dbOf(chat).updateTable('conversations').set(fresh).where('id', '=', task.conversationId).execute();
    chat.emit(placeOfTask(task), { type: 'compacted', tokensBefore, tokensAfter });
  }
  await askForCompaction(chat, task.id, null);
  if (task.trouble) await setTrouble(chat, task, null);
  if (note) await say(chat, placeOfTask(task), 'note', note);
}
