// Changes to a message that is stored already: its further parts, and edits. Callers hold the chat's lock.
import { sql } from 'kysely';
import { MAX_MESSAGE_CHARS } from '../../contracts/tasks.ts';
import type { Db } from '../../store/database.ts';
import { json, withoutNul } from '../../store/tables.ts';
import type { Change } from '../change.ts';
import { emitInput, nextPartBy, type Submission } from './submit.ts';

function inputsIn(db: Db, chatId: string, personId: string) {
  return db
    .selectFrom('inputs')
    .innerJoin('tasks', 'tasks.id', 'inputs.taskId')
    .selectAll('inputs')
    .select(['chatId', 'conversationId', 'state'])
    .where('chatId', '=', chatId)
    .where('inputs.personId', '=', personId)
    .orderBy('inputs.id', 'desc');
}

export type Stored = NonNullable<Awaited<ReturnType<typeof findMessage>>>;

export function findMessage(db: Db, chatId: string, personId: string, ref: string) {
  return inputsIn(db, chatId, personId).where('ref', '=', ref).executeTakeFirst();
}

/** The person's message that still waits for parts with this key. */
export function findOpenBundle(db: Db, chatId: string, personId: string, key: string): Promise<Stored | undefined> {
  return inputsIn(db, chatId, personId)
    .where('state', '=', sql.lit('open'))
    .where('turn', 'is', null)
    .where('bundle', '=', key)
    .where('completeAt', '>', new Date())
    .where(sql`length(text)`, '<', MAX_MESSAGE_CHARS)
    .executeTakeFirst();
}

export async function addPart(change: Change, first: Stored, part: Submission): Promise<void> {
  const known = first.attachments ?? [];
  const added = part.attachments?.filter(({ ref }) => !known.some((file) => file.ref === ref)) ?? [];
  const attachments = [...known, ...added];
  await change.db
    .updateTable('inputs')
    .set({
      text: [first.text, withoutNul(part.text)].filter(Boolean).join('\n'),
      attachments: attachments.length ? json(attachments) : null,
      completeAt: part.bundle ? nextPartBy() : null,
      // An edit of the first part alone would replace them all.
      ref: null,
    })
    .where('id', '=', first.id)
    .execute();
  emitInput(change, first, { ...part, attachments: added });
  if (!part.bundle) change.nudge('wake', first.taskId);
}

export async function reword(db: Db, { id }: Stored, text: string): Promise<void> {
  await db
    .updateTable('inputs')
    .set({ text: withoutNul(text), supplement: null })
    .where('id', '=', id)
    .execute();
}
