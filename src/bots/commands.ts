import type { Person } from '../access/people.ts';
import { plain } from '../client/markdown.ts';
import type { Change } from '../tasks/change.ts';
import { type Chat, startConversation } from '../tasks/chats.ts';
import { openTaskIn } from '../tasks/lifecycle.ts';
import { stopChat } from '../tasks/stop.ts';
import { describeChat } from './chat-status.ts';

/** A command runs once, inside one change that holds its chat's lock. */
export interface CommandContext {
  change: Change;
  chat: Chat;
  person: Person;
}

interface Command {
  name: string;
  description: string;
  /** Returns the reply as Markdown, or nothing if it has spoken itself. */
  run(context: CommandContext, argument: string): Promise<string | undefined>;
}

const INTRODUCTION = `I take on tasks, short or long. Tell me what you need, with files if you like: I work in a sandbox of our own and send you the result.

You can write to me while I work, or leave. A task goes on until it is done, even through a restart.`;

function listCommands(): string {
  return commands.map(({ name, description }) => `/${name}: ${description}`).join('\n');
}

export const commands: Command[] = [
  {
    name: 'new',
    description: 'Start a fresh conversation',
    async run({ change, chat }) {
      const running = await openTaskIn(change.db, chat.conversationId);
      await startConversation(change, chat);
      const rest = running
        ? 'The running task goes on and will answer here; /stop ends it.'
        : 'Your files are still here.';
      return `This is a fresh conversation. ${rest}`;
    },
  },
  {
    name: 'stop',
    description: 'Stop all work in this chat',
    run: async ({ change, chat }) => ((await stopChat(change, chat)) ? undefined : 'Nothing is running.'),
  },
  {
    name: 'status',
    description: 'Show what is running',
    run: ({ change, chat }) => describeChat(change.db, chat),
  },
  {
    name: 'help',
    description: 'List the commands',
    run: async () => listCommands(),
  },
  {
    name: 'start',
    description: 'Learn what I do',
    run: async ({ person }) => `Hello, ${plain(person.name)}. ${INTRODUCTION}\n\n${listCommands()}`,
  },
];

/** Names that Oxide Agent's users know. */
const ALIASES = new Map([
  ['cancel', 'stop'],
  ['clear', 'new'],
]);

export async function runCommand(typed: { name: string; argument: string }, context: CommandContext) {
  const name = typed.name.toLowerCase();
  const command = commands.find((known) => known.name === (ALIASES.get(name) ?? name));
  return command ? command.run(context, typed.argument) : `There is no command /${plain(name)}.\n\n${listCommands()}`;
}
