import { resolve } from 'node:path';
import type { Client } from '../../client/client.ts';
import type { Passage } from '../../contracts/api/knowledge.ts';
import type { PassageKind } from '../../contracts/knowledge.ts';
import { citationOf } from '../../text/citations.ts';
import { oneLine } from '../../text/markdown.ts';
import { count } from '../../text/wording.ts';
import { CliError } from '../errors.ts';
import { isWholeId } from '../terminal/sessions.ts';
import { textOf } from './home-files.ts';

type InMemory = { chat?: string };
type Listing = InMemory & { kind?: PassageKind; limit?: number; json?: boolean };

function describe(passages: Passage[], json: boolean | undefined) {
  if (json) return passages;
  const entries = passages.map((it) => `${it.id}  ${it.kind}  ${citationOf(it)}\n  ${oneLine(it.text, 300)}`);
  return entries.join('\n') || 'Nothing found.';
}

export async function list(client: Client, { chat: chatId, kind, limit = 20, json }: Listing) {
  return describe((await client.call('GET /passages', { query: { chatId, kind, limit } })).items, json);
}

export async function search(client: Client, words: string[], { chat: chatId, kind, limit, json }: Listing) {
  const body = { query: words.join(' '), chatId, kinds: kind && [kind], limit };
  return describe(await client.call('POST /passages/search', { body }), json);
}

export async function add(client: Client, words: string[], { chat: chatId }: InMemory) {
  const { ids } = await client.call('POST /passages', {
    body: { chatId, passages: [{ kind: 'fact', text: words.join(' ') }] },
  });
  return `Remembered as ${ids[0]}.`;
}

export async function index(client: Client, files: string[], { chat: chatId }: InMemory) {
  const lines: string[] = [];
  for (const document of files.map((file) => ({ source: resolve(file), text: textOf(file) }))) {
    const { ids } = await client.call('POST /passages', { body: { chatId, passages: [document], replace: true } });
    lines.push(`Indexed ${document.source} as ${count(ids.length, 'passage')}.`);
  }
  return lines.join('\n');
}

export async function edit(client: Client, id: string, words: string[], { chat: chatId }: InMemory) {
  await client.call('PATCH /passages/:id', { params: { id }, query: { chatId }, body: { text: words.join(' ') } });
  return 'Saved.';
}

export async function forget(client: Client, what: string, { chat: chatId }: InMemory) {
  if (isWholeId(what.toLowerCase())) {
    const { text } = await client.call('DELETE /passages/:id', { params: { id: what }, query: { chatId } });
    return `Forgotten: ${text}`;
  }
  for (const source of [what, resolve(what)]) {
    const { removed } = await client.call('DELETE /passages', { query: { chatId, source } });
    if (removed > 0) return `Forgot ${count(removed, 'passage')}.`;
  }
  throw new CliError(`${what} is neither a passage's id nor a document's source.`);
}

export async function status(client: Client, { chat: chatId }: InMemory) {
  const { counts, embedder, waiting, faults, groups } = await client.call('GET /memory', { query: { chatId } });
  const lines = [
    `Passages: ${Object.entries(counts)
      .map(([kind, number]) => `${kind} ${number}`)
      .join(', ')}`,
    embedder
      ? `Embedder: ${embedder}, with ${waiting} waiting`
      : 'There is no embedder yet, so only words are searched.',
    ...faults,
    ...groups.map((group) => `Shared in ${group.title}: --chat ${group.chatId}`),
  ];
  return lines.join('\n');
}

export async function refresh(client: Client, body: { anew?: boolean }) {
  await client.call('POST /memory/refresh', { body });
  return 'It runs in the background. See `holdfast memory status`.';
}
