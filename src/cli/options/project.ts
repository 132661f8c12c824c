import type { Command } from 'commander';
import type { UndoOptions } from '../commands/undo.ts';
import type { Flags } from '../install.ts';

export function addProjectCommands(program: Command, flags: () => Flags): void {
  program
    .command('init')
    .summary('write AGENTS.md for the project in this folder')
    .description('have the agent write AGENTS.md for the project in this folder')
    .action(async () => {
      process.exitCode = await (await import('../commands/init.ts')).init(flags());
    });

  program
    .command('undo')
    .summary('take back what a task did to this folder')
    .description('bring back what the latest task deleted or overwrote in this folder')
    .argument('[path...]', 'only these files and folders')
    .option('--list', 'list the snapshots')
    .option('--to <id>', 'go back to this snapshot')
    .option('--delete-new', 'also delete the files that were made since')
    .option('--dry-run', 'only say what has changed')
    .option('-y, --yes', 'do not ask')
    .action(async (paths: string[], options: UndoOptions) =>
      (await import('../commands/undo.ts')).undo(flags(), paths, options),
    );
}
