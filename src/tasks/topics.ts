import { sql } from 'kysely';
import type { Revision } from '../access/records/index.ts';
import type { Channel, Incoming } from '../contracts/channel.ts';
import { Problem } from '../contracts/problem.ts';
import { Topic } from '../contracts/records.ts';
import { json } from '../store/tables.ts';
import type { Change } from './change.ts';
import { dropAddress, findChatAt, lockChat } from './chats.ts';
import { stopChat } from './control/stop.ts';
import { pauseReminder } from './reminders/manage.ts';

/** They would go on spending, with nobody to hear them. */
async function pauseReminders(change: Change, chatId: string): Promise<void> {
  const due = change.db
    .selectFrom('reminders')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('nextAt', 'is not', null);
  for (const reminder of await due.where('state', '=', 'scheduled').execute()) await pauseReminder(change, reminder);
}

/**
 * Makes a messenger's topic what its record is about to say. A deleted topic's chat keeps its history, files and
 * records, and so has them again if the deletion is rolled back.
 */
export async function enactTopic(
  change: Change,
  channelOf: (name: string) => Channel | undefined,
  revision: Revision,
): Promise<void> {
  if (revision.kind !== 'topic') return;
  const [before, after] = [revision.before, revision.after].map((topic) => Topic.nullable().parse(topic));
  const chat = await lockChat(change, revision.key);
  const topics = channelOf(chat.channel)?.topics;
  if (!topics || !chat.parentAddress) throw new Problem('That chat is not a topic of a messenger that is running.');

  if (!after) {
    if (chat.address) await topics.delete(chat.address);
    await stopChat(change, chat);
    await pauseReminders(change, chat.id);
    return dropAddress(change, chat.id);
  }
  const address = chat.address ?? (await topics.create(chat.parentAddress, after.name));
  if (chat.address && before?.name !== after.name) await topics.rename(address, after.name);
  if ((before?.closed ?? false) !== after.closed) await topics.setClosed(address, after.closed);
  await change.db.updateTable('chats').set({ address, title: after.name }).where('id', '=', chat.id).execute();
}

/** Keeps up with a change that was made in the messenger. It has no audit entry, as Holdfast did not make it. */
export async function noteTopic(
  change: Change,
  channel: string,
  { address, name, closed }: Extract<Incoming, { kind: 'topic' }>,
): Promise<void> {
  const { db } = change;
  const chat = await findChatAt(db, channel, address);
  if (!chat) return;

  const title = name ?? chat.title;
  await db.updateTable('chats').set({ title }).where('id', '=', chat.id).execute();
  await db
    .insertInto('records')
    .values({
      kind: 'topic',
      key: chat.id,
      chatId: chat.id,
      value: json({ name: title ?? address, closed: closed ?? false }),
    })
    .onConflict((conflict) =>
      conflict
        .columns(['kind', 'key'])
        .doUpdateSet({ value: sql`records.value::jsonb || ${json({ name, closed })}::jsonb` }),
    )
    .execute();
}
