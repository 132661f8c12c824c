import type { Act } from '../../contracts/channel.ts';

type Message = Extract<Act, { kind: 'message' }>;

export interface Typed {
  name: string;
  argument: string;
}

/** In a button's data, or in a line as somebody typed it. A Chinese keyboard gives the wide slash. */
export function commandIn(text: string): Typed | undefined {
  const [, name, argument = ''] = /^[/／]([\w-]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  return name ? { name, argument } : undefined;
}

/** For a messenger that does not mark commands. Take the bot's mention out of the text first. */
export function messageOrCommand(said: Omit<Message, 'kind'>): Act {
  const { sourceId, address, sender, room, isForBot } = said;
  const command = said.attachments.length === 0 && commandIn(said.text);
  return command
    ? { sourceId, address, sender, room, isForBot, kind: 'command', ...command }
    : { ...said, kind: 'message' };
}
