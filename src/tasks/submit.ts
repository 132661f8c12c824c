import type { Submitted } from '../contracts/api.ts';
import type { Attachment } from '../contracts/channel.ts';
import { json, withoutNul } from '../store/tables.ts';
import type { Change, Place } from './change.ts';
import { createTask, openTaskIn } from './lifecycle.ts';
import { offerToContinue, resumeTask } from './pause.ts';

export interface Submission {
  /** The source's own id for this input. A second submission with it changes nothing. */
  sourceId: string;
  personId: string;
  kind: 'message' | 'notice';
  text: string;
  attachments?: Attachment[];
}

/** Stores input, which joins the conversation's open task or opens one. The caller holds the chat's lock. */
export async function submit(change: Change, place: Place, submission: Submission): Promise<Submitted> {
  const { sourceId, personId, kind, attachments = [] } = submission;
  const earlier = await change.db
    .selectFrom('inputs')
    .select('taskId')
    .where('sourceId', '=', sourceId)
    .executeTakeFirst();
  if (earlier) return { taskId: earlier.taskId, outcome: 'repeated' };

  const open = await openTaskIn(change.db, place.conversationId);
  const taskId = open?.id ?? crypto.randomUUID();
  const text = withoutNul(submission.text);
  change.emit({ ...place, taskId }, { type: 'input', kind, text, files: attachments.map(({ name }) => name) });
  if (!open) await createTask(change, { ...place, taskId }, personId);

  await change.db
    .insertInto('inputs')
    .values({ sourceId, taskId, personId, kind, text, attachments: attachments.length ? json(attachments) : null })
    .execute();
  if (open?.pause && kind === 'message') {
    await (open.pause.needsButton ? offerToContinue : resumeTask)(change, open, open.pause);
  }
  change.nudge('wake', taskId);
  return { taskId, outcome: open ? 'joined' : 'opened' };
}
