import type { Attachment } from '../../contracts/channel.ts';
import type { Db } from '../../store/database.ts';
import type { Change, Place } from '../change.ts';
import { openTaskIn } from '../lifecycle.ts';
import { abandonTask } from './stop.ts';

async function messageAt(db: Db, conversationId: string, number: number) {
  const event = await db
    .selectFrom('events')
    .select('body')
    .where((eb) => eb.and({ conversationId, number }))
    .executeTakeFirst();
  if (event?.body.type !== 'input' || event.body.kind !== 'message') return undefined;
  return db
    .selectFrom('inputs')
    .innerJoin('turns', (join) =>
      join.onRef('turns.number', '=', 'inputs.turn').on('turns.conversationId', '=', conversationId),
    )
    .select(['turns.number as turn', 'attachments'])
    .where('sourceId', '=', event.body.sourceId)
    .where('takenBack', '=', false)
    .executeTakeFirst();
}

/**
 * Takes a message and all after it out of what the model sees, and returns its files. The turns stay stored, and the
 * workspace stays as it is. The caller holds the chat's lock, and submits the message that replaces it.
 */
export async function rewind(
  change: Change,
  place: Place,
  eventNumber: number,
): Promise<{ attachments: Attachment[] } | 'busy' | undefined> {
  const { db } = change;
  const { conversationId } = place;
  if (await openTaskIn(db, conversationId)) return 'busy';
  const message = await messageAt(db, conversationId, eventNumber);
  if (!message) return undefined;

  const turns = db.selectFrom('turns').where('conversationId', '=', conversationId);
  await db
    .updateTable('turns')
    .set({ takenBack: true })
    .where('conversationId', '=', conversationId)
    .where('number', '>=', message.turn)
    .execute();
  // A Retry must not bring back what was taken back, nor a later compaction its todos.
  const undone = await db
    .updateTable('tasks')
    .set({ todos: null })
    .where('id', 'in', turns.select('taskId').where('takenBack', '=', true))
    .returningAll()
    .execute();
  for (const task of undone) if (task.state === 'failed') await abandonTask(change, task);

  const summary = await turns
    .select(['number', 'keepsFrom'])
    .where('keepsFrom', 'is not', null)
    .where('takenBack', '=', false)
    .orderBy('number', 'desc')
    .executeTakeFirst();
  await db
    .updateTable('conversations')
    .set({ summaryTurn: summary?.number ?? null, firstTurn: summary?.keepsFrom ?? 1, prompt: null, measured: null })
    .where('id', '=', conversationId)
    .execute();

  change.emit(place, { type: 'rewound', from: eventNumber });
  return { attachments: message.attachments ?? [] };
}
