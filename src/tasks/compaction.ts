import type { CompactionTrigger } from '../contracts/tasks.ts';
import type { Db } from '../store/database.ts';
import type { Change } from './change.ts';
import { type Chat, lockTask, placeOfChat, placeOfTask } from './chats.ts';
import { createTask, openTaskIn } from './lifecycle.ts';
import { say } from './outbox.ts';
import { setTrouble } from './steps.ts';
import { insertTurn, notice } from './transcript.ts';

/** Every trigger comes through here. The open task compacts before its next model request. */
export async function askForCompaction(db: Db, conversationId: string, trigger: CompactionTrigger): Promise<void> {
  await db.updateTable('conversations').set({ compactionDue: trigger }).where('id', '=', conversationId).execute();
}

/** For a person who asks. With no task open, one with no input does the work. The caller holds the chat's lock. */
export async function compactNow(change: Change, chat: Chat, personId: string): Promise<void> {
  await askForCompaction(change.db, chat.conversationId, 'asked');
  if (await openTaskIn(change.db, chat.conversationId)) return;
  await createTask(change, { ...placeOfChat(chat), taskId: crypto.randomUUID() }, personId);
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
  if (task?.state !== 'open') return;
  if (swap && !(await insertTurn(change.db, task, swap.turn, notice(swap.summary), true))) return;

  const fresh = swap && { summaryTurn: swap.turn, firstTurn: swap.firstKept, prompt: null, measured: null };
  const { numUpdatedRows } = await change.db
    .updateTable('conversations')
    .set({ ...fresh, compactionDue: null })
    .where('id', '=', task.conversationId)
    .$if(!swap, (update) => update.where('compactionDue', 'is not', null))
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) return;

  if (task.trouble) await setTrouble(change, task, null);
  if (swap)
    change.emit(placeOfTask(task), {
      type: 'compacted',
      tokensBefore: swap.tokensBefore,
      tokensAfter: swap.tokensAfter,
    });
  if (note) await say(change, placeOfTask(task), 'note', { text: note });
}
