// An answer can be held until a verifier has looked at the work. Callers hold the chat's lock.

import { shorten } from '../../client/markdown.ts';
import type { Db } from '../../store/database.ts';
import { json } from '../../store/tables.ts';
import type { Change } from '../change.ts';
import { pauseTask, setMarks } from '../control/pause.ts';
import { stopQuietly } from '../control/stop.ts';
import { type Task, updateTask } from '../task-rows.ts';
import { appendNotice, requestOf } from '../transcript.ts';
import { delegateTo, type Order } from './delegate.ts';
import { takeReports } from './report.ts';
import { childrenOf } from './tree.ts';

export type Verifier = Omit<Order, 'request'>;

const EARLIER_MESSAGES = 5;

/** A request may be no more than "yes, do it". */
async function earlierMessages(db: Db, task: Task): Promise<string[]> {
  const rows = await db
    .selectFrom('inputs')
    .innerJoin('tasks', 'tasks.id', 'inputs.taskId')
    .select('text')
    .where('conversationId', '=', task.conversationId)
    .where('taskId', '!=', task.id)
    .where('kind', '=', 'message')
    .orderBy('inputs.id', 'desc')
    .limit(EARLIER_MESSAGES)
    .execute();
  return rows.reverse().map(({ text }) => shorten(text, 4000));
}

/** The verifier gets the user's request, and no word from the worker. */
export async function holdForVerifier(change: Change, task: Task, answer: string, verifier: Verifier): Promise<void> {
  const earlier = await earlierMessages(change.db, task);
  const request = [
    `Check whether this request has been carried out:\n${await requestOf(change.db, task.id)}`,
    ...(earlier.length > 0 ? ['It follows on from what the user wrote before:', ...earlier] : []),
  ].join('\n\n');
  await delegateTo(change, task, { ...verifier, request, label: 'verifier' });
  await updateTask(change, task.id, { outcome: json(answer), awaitsChildren: true });
}

/** Ends the hold, and returns whether the answer may go out. If not, the model is told so. */
export async function releaseHold(change: Change, task: Task): Promise<boolean> {
  await updateTask(change, task.id, { outcome: null });
  const verifier = (await childrenOf(change.db, task.id)).at(-1);
  if (verifier?.state === 'done' && /^\W*PASS\b/.test(verifier.outcome ?? '')) {
    await takeReports(change.db, task.id, [verifier]);
    return true;
  }

  if (verifier && (await stopQuietly(change, verifier))) {
    await appendNotice(change.db, task, 'Your answer was not sent, as more came in while it was being checked.');
  } else if (verifier && verifier.state !== 'done') {
    await takeReports(change.db, task.id, [verifier]);
    await appendNotice(change.db, task, 'Your answer was not sent, as it could not be checked. Give it again.');
    const report =
      '⏸ **Paused.** My answer is ready, but the verifier could not finish. Continue has it checked again.';
    await pauseTask(change, task, { report, grant: {}, grantByMessage: {} });
  } else {
    await appendNotice(
      change.db,
      task,
      'Your answer was not sent, as the verifier did not pass it. Mend what it found, then answer again.',
    );
    await setMarks(change, task, { rejections: (task.marks.rejections ?? 0) + 1 });
  }
  return false;
}
