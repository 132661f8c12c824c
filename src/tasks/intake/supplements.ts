// Recalled memory and called skills join an input when a step takes it. Finding them can take a while, so that is
// done between two transactions, and only if there may be any.
import { sql } from 'kysely';
import type { Supplement } from '../../contracts/knowledge.ts';
import type { Db } from '../../store/database.ts';
import { json } from '../../store/tables.ts';
import type { Task } from '../task-rows.ts';
import type { Input } from '../transcript.ts';

/** A sub-agent gets none: its parent tells it what it needs. */
export async function awaitingSupplements(db: Db, task: Task, inputs: Input[]): Promise<Input[]> {
  const requests = inputs.filter(({ kind, supplement }) => !supplement && (kind === 'message' || task.steps === 0));
  if (task.parentId || requests.length === 0) return [];
  if (requests.some(({ text }) => text.trimStart().startsWith('/'))) return requests;

  const { rows } = await sql`
    select from passages
    where scope = any(array[${task.personId}, ${task.chatId}]::uuid[]) and kind in ('fact', 'note', 'document')
    order by scope, kind limit 1`.execute(db);
  return rows.length > 0 ? requests : [];
}

/** The first one stands. */
export async function storeSupplement(db: Db, input: Input, supplement: Supplement): Promise<void> {
  await db
    .updateTable('inputs')
    .set({ supplement: json(supplement) })
    .where('id', '=', input.id)
    .where('supplement', 'is', null)
    .execute();
}

/** The passages that the model can still see in a conversation, or is about to. */
export async function recalledIn(db: Db, conversationId: string): Promise<Set<string>> {
  const rows = await db
    .selectFrom('inputs')
    .innerJoin('tasks', 'tasks.id', 'inputs.taskId')
    .innerJoin('conversations', 'conversations.id', 'tasks.conversationId')
    .leftJoin('turns', (join) =>
      join.onRef('turns.conversationId', '=', 'conversations.id').onRef('turns.number', '=', 'inputs.turn'),
    )
    .select('supplement')
    .where('conversations.id', '=', conversationId)
    .where('supplement', 'is not', null)
    .where(sql<boolean>`(inputs.turn is null or (inputs.turn >= first_turn and not taken_back))`)
    .execute();
  return new Set(rows.flatMap(({ supplement }) => supplement?.passageIds ?? []));
}
