import { plain } from '../client/markdown.ts';
import { placeOfChat, startConversation } from '../tasks/chats.ts';
import { compactNow } from '../tasks/compaction.ts';
import { openTaskIn } from '../tasks/lifecycle.ts';
import { stopChat } from '../tasks/stop.ts';
import { describeChat } from './chat-status.ts';
import { mode, model, pin } from './choice-commands.ts';
import type { Command, CommandContext } from './command.ts';
import { permissions } from './grants-command.ts';
import { reminders, timezone } from './reminder-commands.ts';
import { usage } from './usage-command.ts';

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
  model,
  mode,
  usage,
  reminders,
  timezone,
  {
    name: 'compact',
    description: 'Summarise old history to free the context',
    async run({ change, chat, person }) {
      const running = await openTaskIn(change.db, chat.conversationId);
      await compactNow(change, placeOfChat(chat), person.id);
      return running && 'I will compact before my next step.';
    },
  },
  pin,
  permissions,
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
  const argument = typed.argument.trim();
  if (!command) return `There is no command /${plain(name)}.\n\n${listCommands()}`;

  const reply = await command.run(context, argument);
  // Telegram itself adds a word to /start when someone follows a link.
  if (!argument || command.takesArgument || name === 'start' || typeof reply === 'object') return reply;
  return `${reply ?? ''}\n\nI did not read the text after /${command.name}. Send it as a message of its own.`.trim();
}
