import { sql } from 'kysely';
import { shorten } from '../../client/markdown.ts';
import type { Attachment } from '../../contracts/channel.ts';
import type { Submitted } from '../../contracts/tasks.ts';
import type { Db } from '../../store/database.ts';
import { json, withoutNul } from '../../store/tables.ts';
import { closeChildrensApprovals } from '../calls.ts';
import type { Change, Place } from '../change.ts';
import { offerToContinue, resumeTask } from '../control/pause.ts';
import { createTask, openTaskIn } from '../lifecycle.ts';
import { markOutsideContent } from '../tickets/undo.ts';

const MAX_TITLE_CHARS = 60;
const BUNDLE_MS = 1500;

export interface Submission {
  /** The source's own id for this input. A second submission with it changes nothing. */
  sourceId: string;
  personId: string;
  /** The name that watchers see. */
  author: string;
  kind: 'message' | 'notice';
  text: string;
  attachments?: Attachment[];
  /** Lets an edit find it. */
  ref?: string;
  /** Further parts with this key may follow. */
  bundle?: string;
}

export async function taskThatTook(db: Db, sourceId: string): Promise<string | undefined> {
  return (await db.selectFrom('inputs').select('taskId').where('sourceId', '=', sourceId).executeTakeFirst())?.taskId;
}

/** A conversation is named after the first words said in it, which costs no model request. */
export async function entitle(db: Db, { conversationId }: Place, text: string, inPlaceOf = ''): Promise<void> {
  const line = withoutNul(text.slice(0, 500))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  const title = shorten(line, MAX_TITLE_CHARS).replace(/(?<=.{30}) \S*…$/, '…') || 'Untitled';
  await db
    .updateTable('conversations')
    .set({ title })
    .where('id', '=', conversationId)
    .where('title', '=', inPlaceOf)
    .execute();
}

/** Stores input for a task that exists, without waking it. */
export async function addInput(
  change: Change,
  place: Place & { taskId: string },
  submission: Submission,
): Promise<void> {
  emitInput(change, place, submission);
  await storeInput(change.db, place, { ...submission, text: change.oversight.mask(submission.text) });
}

export function emitInput(
  change: Change,
  place: Place,
  { kind, text, author, sourceId, attachments = [] }: Submission,
): void {
  const files = attachments.map(({ name, ref, stored }) => ({ name, id: stored ? ref : undefined }));
  change.emit(place, { type: 'input', kind, text: withoutNul(text), author, sourceId, files });
}

async function storeInput(db: Db, { chatId, taskId }: Place & { taskId: string }, submission: Submission) {
  const { sourceId, personId, author, kind, text, attachments, ref, bundle } = submission;
  await db
    .insertInto('inputs')
    .values({
      sourceId,
      taskId,
      personId,
      kind,
      text: withoutNul(text),
      author: sql`(select ${author}::text from chats where id = ${chatId} and is_group)`,
      ref,
      bundle,
      completeAt: bundle ? nextPartBy() : null,
      attachments: attachments?.length ? json(attachments) : null,
    })
    .execute();
}

/** Until when a message waits for its next part. */
export function nextPartBy(): Date {
  return new Date(Date.now() + BUNDLE_MS);
}

/** Stores input, which joins the conversation's open task or opens one. The caller holds the chat's lock. */
export async function submit(change: Change, place: Place, given: Submission): Promise<Submitted> {
  const submission = { ...given, text: change.oversight.mask(given.text) };
  const { sourceId, personId, kind, text, attachments = [] } = submission;
  const earlier = await taskThatTook(change.db, sourceId);
  if (earlier) return { taskId: earlier, outcome: 'repeated' };

  const open = await openTaskIn(change.db, place.conversationId);
  const taskId = open?.id ?? crypto.randomUUID();
  emitInput(change, { ...place, taskId }, submission);
  await entitle(change.db, place, text || (attachments[0]?.name ?? ''));
  if (!open) await createTask(change, { ...place, taskId }, personId);

  await storeInput(change.db, { ...place, taskId }, submission);
  if (attachments.length > 0) await markOutsideContent(change.db, place.conversationId);
  if (open?.personId === personId && kind === 'message') await closeChildrensApprovals(change, open.id);
  if (open?.pause && kind === 'message') {
    const { grantByMessage } = open.pause;
    await (grantByMessage ? resumeTask(change, open, grantByMessage) : offerToContinue(change, open, open.pause));
  }
  change.nudge('wake', taskId);
  return { taskId, outcome: open ? 'joined' : 'opened' };
}
