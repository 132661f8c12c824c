import type { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { withFlags, withInstall } from './actions.ts';

export function addUpkeepCommands(program: Command): void {
  program
    .command('doctor')
    .summary('check every part, and say how to mend it')
    .description('check every part, ask the model, and say how to mend what is wrong')
    .action(withFlags(() => import('../commands/doctor.ts'), 'doctor'));

  program
    .command('backup')
    .summary('save everything in one file')
    .description('save the database and the home folder in one file, whether or not the service runs')
    .argument('[path]', "a new file, a folder, or - for standard output; the home's backups/ if left out")
    .option('--no-workspaces', "leave out the chats' files")
    .action(withInstall(() => import('../commands/backup.ts'), 'backUp'));

  program
    .command('restore <file>')
    .description('fill an empty home from a backup; - reads it from standard input')
    .action(withInstall(() => import('../commands/backup.ts'), 'restore'));

  program
    .command('upgrade')
    .summary('switch to the latest version')
    .description('back up, switch to the latest version, and go back if it is not healthy')
    .option('--check', 'only say whether there is a newer version')
    .action(withInstall(() => import('../commands/upgrade.ts'), 'upgrade'));

  const { version } = manifest;
  program.version(version, '--version', 'print the version');
  program
    .command('version')
    .description('print the version')
    .action(() => console.log(version));

  program.command('trial', { hidden: true }).action(withFlags(() => import('../commands/trial.ts'), 'trial'));

  const service = program.command('service').description('have systemd or launchd keep Holdfast running');
  const serviceCommand = (name: 'install' | 'status' | 'uninstall') =>
    service.command(name).action(withInstall(() => import('../commands/system-service.ts'), name));
  serviceCommand('install')
    .description('write the service file, and start it now and at every boot')
    .option('--print', 'only print the file');
  serviceCommand('status').description('say whether it is installed and running');
  serviceCommand('uninstall').description('stop it and remove its file; your data stays');
}
