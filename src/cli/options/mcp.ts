import { type Command, Option } from 'commander';
import { repeatable, withClient } from './actions.ts';

const ACTIONS = [
  ['tools', "list a server's tools, starting it if they are not known"],
  ['restart', 'start a server anew'],
  ['login', 'sign in to a server, with a browser on any machine'],
  ['logout', "forget a server's tokens"],
  ['disable', 'switch a server off'],
  ['enable', 'switch a server on'],
  ['remove', 'remove a server from mcp.json'],
] as const;

const load = () => import('../commands/mcp.ts');

export function addMcpCommands(program: Command): void {
  const mcp = program.command('mcp').description('list and change MCP servers');

  mcp
    .command('list', { isDefault: true })
    .description('list the servers and how they are')
    .option('--json', 'print JSON')
    .action(withClient(load, 'list'));

  mcp
    .command('add <name>')
    .description('add a server to mcp.json, and try it')
    .argument('<target...>', 'its address, or after -- its command')
    .option('--env <NAME=value>', "a variable for a command's environment", repeatable)
    .option('--header <Name: value>', 'a header for an address', repeatable)
    .addOption(
      new Option('--role <role>', 'the least role that may use it; asked for on a terminal, or else admin').choices([
        'admin',
        'manager',
        'member',
      ]),
    )
    .action(withClient(load, 'add'));

  for (const [action, description] of ACTIONS) {
    mcp.command(action).description(description).argument('<name>').action(withClient(load, action));
  }
}
