import { spawnSync } from 'node:child_process';
import { hasBroker } from '../../config/sections/sandbox.ts';
import { isHeldBackByAppArmor, profileCommand } from '../../sandbox/bubblewrap/apparmor.ts';
import { findProgram } from '../../sandbox/programs.ts';
import type { Install } from '../install.ts';

const CAUSE = "AppArmor keeps Holdfast's sandbox from starting, so no command can run.";
const REMEDY = 'This adds a profile that lets two of its own programs make user namespaces, and changes nothing else:';

async function mayUseSudo(command: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY || !findProgram('sudo')) return false;
  const { openQuestions } = await import('../questions.ts');
  using questions = openQuestions();
  questions.tell(`${CAUSE}\n${REMEDY}\n\n  ${command}\n`);
  return await questions.confirm('Run it now?', true);
}

/** Mends what AppArmor forbids: at once as root, and otherwise after a question. Returns whether nothing is left to mend. */
export async function permitSandbox({ settings }: Pick<Install, 'settings'>): Promise<boolean> {
  const usesBubblewrap =
    [undefined, 'bubblewrap', 'broker'].includes(settings().SANDBOX_BACKEND) && !hasBroker(settings());
  if (!usesBubblewrap || !isHeldBackByAppArmor()) return true;

  const command = profileCommand();
  if (process.getuid?.() === 0 || (await mayUseSudo(command))) {
    spawnSync('/bin/sh', ['-c', command], {
      env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    if (!isHeldBackByAppArmor()) {
      console.error("Added an AppArmor profile that lets Holdfast's sandbox start.");
      return true;
    }
  }
  console.error(`${CAUSE} Have an administrator run this, and then restart Holdfast.\n\n  ${command}\n`);
  return false;
}
