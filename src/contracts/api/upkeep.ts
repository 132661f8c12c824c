import { z } from 'zod';
import { Upgrade, VersionCheck } from '../upgrades.ts';
import type { EndpointTable } from './endpoint.ts';

export const upkeepEndpoints = {
  'GET /version': {
    summary: 'Tell the running version, and how the latest upgrade went',
    access: 'admin',
    response: z.object({ version: z.string(), upgrade: Upgrade.nullable() }),
  },
  'POST /version/check': { summary: 'Look for a newer version', access: 'admin', response: VersionCheck },
  'POST /version/upgrade': {
    summary: 'Back up, switch to the newer version and restart, or go back if it is not healthy',
    access: 'admin',
    response: Upgrade,
  },
} satisfies EndpointTable;
