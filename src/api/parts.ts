import type { Toolbox } from '../agent/calls/toolbox.ts';
import type { Bots } from '../bots/index.ts';
import type { CommandParts } from '../commands/command.ts';
import type { Sources } from '../config/save.ts';
import type { Settings } from '../config/settings.ts';
import type { ExtensionRoute } from '../contracts/extension.ts';
import type { Health } from '../contracts/health.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Upgrades } from '../contracts/upgrades.ts';
import type { Linked } from '../linked/index.ts';
import type { Models } from '../models/index.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Announcements } from '../store/announcements.ts';
import type { Db } from '../store/database.ts';
import type { Tasks } from '../tasks/index.ts';
import type { ManagerParts } from '../tools/manager/desk.ts';
import type { Mcp } from '../tools/mcp/index.ts';
import type { UiPlace } from './temporal-ui.ts';

/** `id` is the extension's. */
export type FurtherRoute = Required<ExtensionRoute> & { id: string };

export interface ApiParts extends CommandParts {
  home: string;
  sources: Sources;
  settings(): Settings;
  /** The owner's token that the terminal on this machine uses. */
  localToken: string;
  mask(text: string): string;
  maskUnfinished(text: string): string;
  /** For its views, and for accounts. Chats and tasks change through `tasks`. */
  db: Db;
  tasks: Tasks;
  announcements: Announcements;
  models: Models;
  sandbox: Sandbox;
  toolbox: Toolbox;
  linked: Linked;
  mcp: Mcp['admin'];
  furtherRoutes: FurtherRoute[];
  bots: Pick<Bots, 'channel' | 'states'>;
  managing: ManagerParts;
  temporal: { namespace: string; ui?: UiPlace };
  health(): Promise<Health>;
  upgrades: Upgrades;
  log: Logger;
}
