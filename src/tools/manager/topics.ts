import { z } from 'zod';
import { changeRecord, managedGroups, noteTopicRecord } from '../../access/records/index.ts';
import { Problem } from '../../contracts/problem.ts';
import { Topic } from '../../contracts/records.ts';
import type { Tool } from '../tool.ts';
import { type Desk, dry_run, type ManagerParts, managerTool, topic } from './desk.ts';

const MAX_LISTED = 200;
const { name } = Topic.shape;

async function reviseTopic(
  desk: Desk,
  args: { topic?: string; dry_run?: boolean },
  edit: (before: Topic) => Topic | null,
) {
  const { id, title, address, parentAddress } = await desk.chat(args.topic);
  if (!address || !parentAddress) throw new Problem('That chat is not a topic.');
  const asFound = { name: title ?? address, closed: false };

  return desk.revise(args.dry_run, async (chat, options) => {
    // A topic that somebody made by hand has no record yet.
    await noteTopicRecord(chat, id, asFound);
    return changeRecord(chat, desk.actor, { kind: 'topic', key: id }, (before = asFound) => edit(before), options);
  });
}

export function topicTools(parts: ManagerParts): Tool[] {
  const setter = (verb: string, description: string, edit: (before: Topic) => Topic | null, asks = false) =>
    managerTool(parts, {
      name: `forum_topic_${verb}`,
      description,
      effect: 'once',
      asks,
      input: z.object({ topic, dry_run }),
      run: (args, desk) => reviseTopic(desk, args, edit),
    });

  return [
    managerTool(parts, {
      name: 'forum_topic_create',
      description: 'Create a topic: a chat with its own conversations, workspace and profile.',
      effect: 'once',
      input: z.object({
        name,
        group: z.string().max(200).optional().describe('Its name or id. Default: the one that this chat is in.'),
        dry_run,
      }),
      async run({ name, group, dry_run }, desk) {
        const { channel, address, parentAddress, isGroup } = await desk.chat(group);
        if (!address || !parts.channel(channel)?.topics)
          throw new Problem('That chat cannot have topics. Name a Telegram group.');
        if (dry_run) return `A dry run: nothing was changed. It would create the topic "${name}".`;

        return desk.revise(false, async (chat, options) => {
          const place = { channel, address: null, parentAddress: parentAddress ?? address, isGroup };
          const { id } = await chat.lockAt({ ...place, personId: desk.actor.id });
          await changeRecord(chat, desk.actor, { kind: 'binding', key: id }, () => ({ answers: 'always' }));
          return changeRecord(chat, desk.actor, { kind: 'topic', key: id }, () => ({ name }), options);
        });
      },
    }),
    managerTool(parts, {
      name: 'forum_topic_edit',
      description: 'Rename a topic.',
      effect: 'once',
      input: z.object({ topic, name, dry_run }),
      run: (args, desk) => reviseTopic(desk, args, (before) => ({ ...before, name: args.name })),
    }),
    setter('close', 'Close a topic to new messages.', (before) => ({ ...before, closed: true })),
    setter('reopen', 'Reopen a closed topic.', (before) => ({ ...before, closed: false })),
    setter('delete', 'Delete a topic with all its messages, stop its work and pause its reminders.', () => null, true),
    managerTool(parts, {
      name: 'forum_topic_list',
      description:
        'List the groups and topics that you manage. Only those that the bot created or was spoken to in are known.',
      effect: 'read',
      input: z.object({}),
      async run(_, { context, actor }) {
        const chats = await managedGroups(context.tasks, actor, MAX_LISTED);
        const lines = chats.map(({ id, label, channel, address, profile, topic }) =>
          JSON.stringify({ id, name: label, bot: channel, address, profile, closed: topic?.closed ?? false }),
        );
        return lines.join('\n') || 'There is none yet.';
      },
    }),
  ];
}
