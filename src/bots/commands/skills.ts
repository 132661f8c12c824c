import { plain, shorten } from '../../client/markdown.ts';
import { placeOfChat } from '../../tasks/chats.ts';
import { submit } from '../../tasks/intake/submit.ts';
import type { Command, CommandContext } from './command.ts';

export const skills: Command = {
  name: 'skills',
  description: 'List the skills',
  async run({ chat, knowledge }) {
    const lines = (await knowledge.skills.all(chat.id))
      .filter(({ item }) => item?.userMayCall !== false)
      .map(({ name, item, fault }) => {
        const about = item ? item.description : `Broken. ${fault}`;
        // A messenger's link to a command ends at a dash.
        return `/${plain(name.replace(/[\s-]+/g, '_'))}: ${plain(shorten(about, 120))}`;
      });
    return lines.join('\n') || 'There are no skills yet. An admin can add them in the web app.';
  },
};

/** A skill's name works as a command, which is a message for the agent. */
export async function skillCommand(name: string, { chat, knowledge }: CommandContext): Promise<Command | undefined> {
  if (!(await knowledge.skills.calledBy(chat.id, `/${name}`))) return undefined;
  return {
    name,
    description: 'Use a skill',
    takesArgument: true,
    async run({ change, person }, argument) {
      const text = `/${name} ${argument}`.trim();
      const sender = { personId: person.id, author: person.name };
      await submit(change, placeOfChat(chat), { ...sender, sourceId: crypto.randomUUID(), kind: 'message', text });
      return undefined;
    },
  };
}
