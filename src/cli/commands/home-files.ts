// `holdfast skills`, `agents` and `soul`: clients of the service's API.

import { readFileSync } from 'node:fs';
import type { Client } from '../../client/client.ts';
import { assureSize, toText } from '../../config/text-file.ts';
import type { SoulFileName } from '../../contracts/knowledge.ts';
import { messageOf } from '../../contracts/problem.ts';
import { describeShelfLosses } from '../../text/losses.ts';
import { oneLine } from '../../text/markdown.ts';
import { describeLacks, describeOrigin } from '../../text/skills.ts';
import { CliError } from '../errors.ts';
import { table } from '../terminal-text.ts';

/** With JSON's escapes, it still fits a request. */
const MAX_FILE_BYTES = 800_000;

type Shelf = 'skills' | 'agents';
type InShelf = { file?: string; backup?: number };
type OfSoul = { persona?: string; backup?: number };

export function textOf(file: string): string {
  try {
    const bytes = readFileSync(file === '-' ? process.stdin.fd : file);
    assureSize(bytes.length, MAX_FILE_BYTES);
    return toText(bytes);
  } catch (error) {
    throw new CliError(`Cannot read ${file}. ${messageOf(error)}`);
  }
}

export async function list(client: Client, kind: Shelf, { json }: { json?: boolean }) {
  const entries = await client.call(`GET /${kind}`);
  if (json) return entries;
  const rows = entries.flatMap(({ name, description, fault, lacks = [], origin }) => {
    const remarks = [describeLacks(lacks), origin && `From ${describeOrigin(origin)}`];
    return [
      [name, oneLine(fault ? `Broken. ${fault}` : description)],
      ...remarks.flatMap((it) => (it ? [['', it]] : [])),
    ];
  });
  return table(rows) || `There are no ${kind}.`;
}

export async function show(client: Client, kind: Shelf, name: string, query: InShelf) {
  return (await client.call(`GET /${kind}/:name`, { params: { name }, query })).text.trimEnd();
}

export async function set(client: Client, kind: Shelf, name: string, file: string) {
  await client.call(`POST /${kind}/:name`, { params: { name }, body: { text: textOf(file) } });
  return 'Saved.';
}

export async function revert(client: Client, kind: Shelf, name: string, { file, backup = 1 }: InShelf) {
  const { text } = await client.call(`GET /${kind}/:name`, { params: { name }, query: { file, backup } });
  await client.call(`POST /${kind}/:name`, { params: { name }, query: { file }, body: { text } });
  return 'Reverted. What it held is now backup 1.';
}

export async function remove(client: Client, kind: Shelf, name: string) {
  const losses = await client.call(`DELETE /${kind}/:name`, { params: { name } });
  return ['Deleted.', ...describeShelfLosses(losses)].join(' ');
}

export async function showSoul(client: Client, name: SoulFileName, query: OfSoul) {
  return (await client.call('GET /soul/:name', { params: { name }, query })).text.trimEnd();
}

export async function setSoul(client: Client, name: SoulFileName, file: string, query: OfSoul) {
  await client.call('POST /soul/:name', { params: { name }, query, body: { text: textOf(file) } });
  return `Saved ${name}, and kept a backup.`;
}

export async function revertSoul(client: Client, name: SoulFileName, { persona, backup }: OfSoul) {
  await client.call('POST /soul/:name/revert', { params: { name }, query: { persona }, body: { backup } });
  return `Reverted ${name}. What it held is now backup 1.`;
}
