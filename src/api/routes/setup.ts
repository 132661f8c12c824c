import type { Settings } from '../../config/settings.ts';
import type { Logger } from '../../contracts/logger.ts';
import type { Models } from '../../models/index.ts';
import type { Router } from '../router.ts';

export interface SetupParts {
  home: string;
  checkout: string;
  settings: () => Settings;
  models: Models;
  log: Logger;
}

export function setupRoutes(_route: Router, _parts: SetupParts): void {}
