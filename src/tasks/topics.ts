import type { Revision } from '../access/records/index.ts';
import type { Channel } from '../contracts/channel.ts';
import { Problem } from '../contracts/problem.ts';
import { Topic } from '../contracts/records.ts';
import type { Change } from './change.ts';
import { dropAddress, lockChat } from './chats.ts';
import { stopChat } from './stop.ts';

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
    return dropAddress(change, chat.id);
  }
  const address = chat.address ?? (await topics.create(chat.parentAddress, after.name));
  if (chat.address && before?.name !== after.name) await topics.rename(address, after.name);
  if ((before?.closed ?? false) !== after.closed) await topics.setClosed(address, after.closed);
  await change.db.updateTable('chats').set({ address, title: after.name }).where('id', '=', chat.id).execute();
}
