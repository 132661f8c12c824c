import type { Command } from 'commander';
import type { Flags } from '../install.ts';

export function addExtensionCommands(program: Command, flags: () => Flags): void {
  const extensions = program.command('extensions').description('list, add and remove extensions');
  const commands = () => import('../commands/extensions.ts');

  extensions
    .command('list', { isDefault: true })
    .description('load each extension, and say what it adds')
    .action(async () => console.log(await (await commands()).listExtensions(flags())));

  extensions
    .command('add')
    .description('install an extension with npm')
    .argument('<package>', 'whatever `npm install` takes')
    .action(async (spec: string) => console.log(await (await commands()).addExtension(flags(), spec)));

  extensions
    .command('remove')
    .description('uninstall an extension that came from npm')
    .argument('<package>')
    .action(async (name: string) => console.log(await (await commands()).removeExtension(flags(), name)));
}
