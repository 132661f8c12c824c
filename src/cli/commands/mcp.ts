// `holdfast mcp`: a client of the service's API.

import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../client/client.ts';
import type { Role } from '../../contracts/access.ts';
import type { McpServerView } from '../../contracts/api/mcp.ts';
import { oneLine } from '../../text/markdown.ts';
import { AUDIENCES, count } from '../../text/wording.ts';
import { CliError } from '../errors.ts';
import { openQuestions } from '../questions.ts';
import { inert } from '../terminal-text.ts';
import { askForRole } from './mcp-role.ts';

interface Additions {
  env?: string[];
  header?: string[];
  role?: Role;
}

function describe({ name, state, target, tools, cause, notes, role }: McpServerView): string {
  const head = `${name}: ${state.replaceAll('-', ' ')}${tools.length > 0 ? `, ${count(tools.length, 'tool')}` : ''}`;
  const advice = state === 'needs-sign-in' && `Run: holdfast mcp login ${name}`;
  return [head, target, `For: ${AUDIENCES[role]}`, cause, advice, ...notes]
    .filter(Boolean)
    .join('\n')
    .replaceAll('\n', '\n  ');
}

/** For a command whose purpose is a working server. */
function unlessFailed(server: McpServerView): string {
  if (server.state === 'failed') throw new CliError(describe(server));
  return describe(server);
}

function pairs(written: string[] | undefined, separator: string): Record<string, string> | undefined {
  const split = (pair: string) => {
    const at = pair.indexOf(separator);
    if (at < 1) throw new CliError(`Write NAME${separator}value.`);
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  };
  return written && Object.fromEntries(written.map(split));
}

const start = (client: Client, name: string) => client.call('POST /mcp/:name/restart', { params: { name } });
const find = async (client: Client, name: string) =>
  (await client.call('GET /mcp')).servers.find((server) => server.name === name);
const turn = async (client: Client, name: string, disabled: boolean) =>
  describe(await client.call('PATCH /mcp/:name', { params: { name }, body: { disabled } }));

async function awaitCode(client: Client, name: string, code: string) {
  console.log(`The code to enter or confirm there is ${inert(code)}. Waiting…`);
  while (!(await client.call('POST /mcp/:name/sign-in/poll', { params: { name } })).done) await sleep(1000);
  return find(client, name);
}

async function awaitAddress(client: Client, name: string) {
  console.log("Then paste the address that it ends on, even if that page does not load. If it showed Holdfast's");
  console.log('MCP page, just press Enter.');
  using lines = createInterface({ input: process.stdin });
  const address = (await lines[Symbol.asyncIterator]().next()).value?.trim();
  return address ? client.call('POST /mcp-sign-ins', { body: { address } }) : find(client, name);
}

export async function list(client: Client, { json }: { json?: boolean }) {
  const listing = await client.call('GET /mcp');
  if (json) return listing;
  const lines = [...(listing.problem ? [listing.problem] : []), ...listing.servers.map(describe)];
  return lines.join('\n') || `There are no MCP servers. Add one with \`holdfast mcp add\`, or in ${listing.file}.`;
}

async function askedRole(): Promise<Role | undefined> {
  if (!process.stdin.isTTY) return undefined;
  using questions = openQuestions();
  return askForRole(questions);
}

export async function add(
  client: Client,
  name: string,
  [first, ...args]: [string, ...string[]],
  { env, header, role }: Additions,
): Promise<string> {
  const target = /^https?:\/\//.test(first) ? { url: first } : { command: first, args };
  const definition = JSON.stringify({ ...target, env: pairs(env, '='), headers: pairs(header, ':') });
  const server = await client.call('POST /mcp', { body: { name, definition, role: role ?? (await askedRole()) } });
  console.log(`Added ${name} to mcp.json.`);
  return unlessFailed(server);
}

export async function tools(client: Client, name: string): Promise<string> {
  const known = await find(client, name);
  const server = known?.tools.length ? known : await start(client, name);
  const lines = server.tools.map(
    ({ name, asks, description }) => `${name}${asks ? ' (asks first)' : ''}: ${oneLine(description, 100)}`,
  );
  return lines.join('\n') || unlessFailed(server);
}

export async function login(client: Client, name: string): Promise<string> {
  const { url, code } = await client.call('POST /mcp/:name/sign-in', { params: { name } });
  console.log(`Open this in a browser on any machine, and sign in:\n\n${inert(url)}\n`);
  const server = await (code ? awaitCode(client, name, code) : awaitAddress(client, name));
  if (!server?.signedIn) throw new CliError('The sign-in was not finished.');
  return unlessFailed(server);
}

export async function logout(client: Client, name: string): Promise<string> {
  return describe(await client.call('DELETE /mcp/:name/sign-in', { params: { name } }));
}

export async function remove(client: Client, name: string): Promise<string> {
  await client.call('DELETE /mcp/:name', { params: { name } });
  return `Removed ${name} from mcp.json, with any sign-in to it.`;
}

export const restart = async (client: Client, name: string) => unlessFailed(await start(client, name));
export const disable = (client: Client, name: string) => turn(client, name, true);
export const enable = (client: Client, name: string) => turn(client, name, false);
