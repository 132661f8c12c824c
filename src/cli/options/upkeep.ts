import type { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import type { Flags } from '../install.ts';

export function addUpkeepCommands(program: Command, flags: () => Flags): void {
  program
    .command('doctor')
    .summary('check every part, and say how to mend it')
    .description('check every part, ask the model, and say how to mend what is wrong')
    .action(async () => {
      process.exitCode = await (await import('../commands/doctor.ts')).doctor(flags());
    });

  program
    .command('backup')
    .summary('save everything in one file')
    .description('save the database and the home folder in one file, whether or not the service runs')
    .argument('[path]', "a new file, or a folder; the home's backups/ if left out")
    .option('--no-workspaces', "leave out the chats' files")
    .action(async (path: string | undefined, { workspaces }: { workspaces: boolean }) => {
      await (await import('../commands/backup.ts')).backUp(flags(), path, workspaces);
    });

  program
    .command('restore')
    .description('fill an empty home from a backup')
    .argument('<file>')
    .action(async (file: string) => (await import('../commands/backup.ts')).restore(flags(), file));

  program
    .command('upgrade')
    .summary('switch to the latest version')
    .description('back up, switch to the latest version, and go back if it is not healthy')
    .option('--check', 'only say whether there is a newer version')
    .action(async (options: { check?: boolean }) => {
      process.exitCode = await (await import('../commands/upgrade.ts')).upgrade(flags(), options);
    });

  const { version } = manifest;
  program.version(version, '--version', 'print the version');
  program
    .command('version')
    .description('print the version')
    .action(() => console.log(version));

  program.command('trial', { hidden: true }).action(async () => (await import('../commands/trial.ts')).trial(flags()));

  const service = program.command('service').description('have systemd or launchd keep Holdfast running');
  const serviceCommand = (name: 'install' | 'status' | 'uninstall') =>
    service.command(name).action(async (options: { print?: boolean }) => {
      process.exitCode = await (await import('../commands/system-service.ts')).serviceCommands(flags())[name](options);
    });
  serviceCommand('install')
    .description('write the service file, and start it now and at every boot')
    .option('--print', 'only print the file');
  serviceCommand('status').description('say whether it is installed and running');
  serviceCommand('uninstall').description('stop it and remove its file; your data stays');
}
