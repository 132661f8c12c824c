import type { Command } from 'commander';
import { actionsWithClient, repeatable } from './actions.ts';

const load = () => import('../commands/webhooks.ts');

export function addWebhookCommands(program: Command): void {
  const webhooks = program.command('webhooks').description('list and change webhooks');
  const withClient = actionsWithClient(
    'Webhooks take deliveries only while `holdfast serve` runs, which it does not now.',
  );

  webhooks.command('list', { isDefault: true }).description('list webhooks').action(withClient(load, 'list'));

  webhooks
    .command('add')
    .description('make a webhook, and print its address')
    .argument('<name>')
    .argument('[text...]', 'what to send, or with --task what to do; without one, it only wakes tasks that wait for it')
    .option('--task', 'run the text as a task')
    .option('--filter <condition>', 'such as action=opened; repeat it for more', repeatable)
    .option(
      '--chat <id>',
      'the chat to send to; if left out, your own on a messenger, or else the web chat "Reminders"',
    )
    .action(withClient(load, 'add'));

  webhooks
    .command('show <name>')
    .description('describe a webhook and its latest deliveries')
    .action(withClient(load, 'show'));

  webhooks
    .command('secret <name>')
    .description('take only signed deliveries, and print the new secret')
    .option('--stdin', "read the sender's own secret from standard input instead")
    .option('--remove', 'take unsigned deliveries again')
    .action(withClient(load, 'secret'));

  webhooks
    .command('replay <name> <delivery>')
    .description('have a delivery come again')
    .action(withClient(load, 'replay'));

  webhooks.command('delete <name>').description('end a webhook').action(withClient(load, 'remove'));
}
