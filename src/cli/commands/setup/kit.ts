import { spawnSync } from 'node:child_process';
import { KITS, type Kit } from '../../../contracts/kits.ts';
import { networkEnvironment } from '../../../network/environment.ts';
import { INSTALLER } from '../../../sandbox/kits.ts';
import type { Install } from '../../install.ts';

/** Returns the exit code. The script says what it does, and why it failed. */
export function setUpKit({ home }: Install, kit: Kit, { update = false }): number {
  const { status } = spawnSync('sh', [INSTALLER, kit, ...(update ? ['--update'] : [])], {
    env: { ...process.env, ...networkEnvironment(home) },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  if (status !== 0) return 1;
  console.log(`The programs for ${KITS[kit].purpose} are installed. Holdfast needs no restart.`);
  return 0;
}
