import { resolve } from 'node:path';
import type { Client } from '../../../client/client.ts';
import { expandTilde } from '../../../config/tilde.ts';
import type { McpServerView } from '../../../contracts/api/mcp.ts';
import { count } from '../../../text/wording.ts';
import type { Questions } from '../../questions.ts';
import { askForRole } from '../mcp-role.ts';

const NO_MORE = 'No more';

/** A name, and its entry in mcp.json. */
type Offer = (questions: Questions) => Promise<[string, object]>;

const bearing = (token: string) => (token ? { headers: { Authorization: `Bearer ${token}` } } : {});

const OFFERS: Record<string, Offer> = {
  async GitHub({ ask }) {
    const token = await ask('Personal access token (not shown)', { secret: true });
    return ['github', { url: 'https://api.githubcopilot.com/mcp/', ...bearing(token) }];
  },
  Linear: async () => ['linear', { url: 'https://mcp.linear.app/mcp' }],
  Notion: async () => ['notion', { url: 'https://mcp.notion.com/mcp' }],
  Sentry: async () => ['sentry', { url: 'https://mcp.sentry.dev/mcp' }],

  async 'Files in a folder, outside the sandbox'({ ask }) {
    let folder = '';
    while (!folder) folder = await ask('Folder');
    const args = ['-y', '@modelcontextprotocol/server-filesystem', resolve(expandTilde(folder))];
    return ['files', { command: 'npx', args }];
  },

  async 'Another server'({ ask }) {
    const name = await ask('A name for it');
    const target = await ask('Its address, or its command, which runs outside the sandbox');
    if (!/^https?:\/\//.test(target)) return [name, { command: 'sh', args: ['-c', target] }];
    return [
      name,
      { url: target, ...bearing(await ask('Bearer token (not shown), or Enter for none', { secret: true })) },
    ];
  },
};

async function signIn(client: Client, server: McpServerView, { ask, tell }: Questions): Promise<McpServerView> {
  const { url } = await client.call('POST /mcp/:name/sign-in', { params: { name: server.name } });
  tell(`Open this in a browser on any machine, and sign in:\n  ${url}`);
  const address = await ask('Paste the address that it ends on, even if that page does not load, or Enter to skip');
  return address ? client.call('POST /mcp-sign-ins', { body: { address } }) : server;
}

export async function setUpMcp(client: Client, questions: Questions): Promise<void> {
  const { tell, confirm, choose } = questions;
  const { servers } = await client.call('GET /mcp');
  tell(
    servers.length > 0
      ? `You have: ${servers.map(({ name }) => name).join(', ')}.`
      : 'Each gives the agent further tools.',
  );
  if (!(await confirm('Add one?', false))) return;

  const offer = OFFERS[await choose('Server', [...Object.keys(OFFERS), NO_MORE])];
  if (!offer) return;
  const [name, entry] = await offer(questions);
  const role = await askForRole(questions);
  tell(`Trying ${name}…`);
  const added = await client.call('POST /mcp', { body: { name, definition: JSON.stringify(entry), role } });
  const { state, tools, cause } = added.state === 'needs-sign-in' ? await signIn(client, added, questions) : added;

  if (state === 'needs-sign-in') tell(`Added ${name}. Sign in later with \`holdfast mcp login ${name}\`.`);
  else if (state !== 'failed') tell(`Added ${name}, with ${count(tools.length, 'tool')}.`);
  else {
    tell(`${name} does not work. ${cause ?? ''}`);
    if (!(await confirm('Keep it all the same?', false))) await client.call('DELETE /mcp/:name', { params: { name } });
  }
  await setUpMcp(client, questions);
}
