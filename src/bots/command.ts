import type { Person } from '../access/people.ts';
import type { Toolbox } from '../agent/toolbox.ts';
import type { AgentSettings } from '../config/agent-settings.ts';
import type { Outgoing } from '../contracts/tasks.ts';
import type { Models } from '../models/index.ts';
import type { Change } from '../tasks/change.ts';
import type { Chat } from '../tasks/chats.ts';

/** A command runs once, inside one change that holds its chat's lock. */
export interface CommandContext {
  change: Change;
  chat: Chat;
  person: Person;
  models: Models;
  toolbox: Toolbox;
  settings: AgentSettings;
}

export interface Command {
  name: string;
  description: string;
  /** Otherwise the sender is told that text after it was not read. */
  takesArgument?: true;
  /** Returns the reply, or nothing if it has spoken itself. A button whose data is a command runs that command. */
  run(context: CommandContext, argument: string): Promise<string | Outgoing | undefined>;
}
