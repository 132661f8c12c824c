// Finding and listing conversations, which a terminal's commands call sessions.

import type { Client } from '../../client/client.ts';
import { everyItem } from '../../client/pages.ts';
import type { ConversationSummary } from '../../contracts/api/conversations.ts';
import type { Event } from '../../contracts/events.ts';
import { oneLine } from '../../text/markdown.ts';
import { CliError } from '../errors.ts';
import { table } from '../terminal-text.ts';

const PAGE = 200;
const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

export const shortId = (id: string) => id.slice(0, 8);

export const isId = (text: string) => /^(task\/)?[\da-f]{4}[\da-f-]{0,32}$/i.test(text);

export const isWholeId = (text: string) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);

export function isUnderWay({ activity }: ConversationSummary): boolean {
  return activity === 'running' || activity === 'waiting' || activity === 'queued';
}

function allSessions(client: Client, search?: string): AsyncIterable<ConversationSummary> {
  return everyItem((before) => client.call('GET /conversations', { query: { search, before, limit: PAGE } }));
}

export async function listSessions(client: Client, { search, limit }: { search?: string; limit: number }) {
  const found: ConversationSummary[] = [];
  for await (const session of allSessions(client, search)) {
    if (found.push(session) === limit) break;
  }
  return found;
}

/** The id of the conversation whose id starts so, or else that has a task whose id does. */
export async function findSession(client: Client, typed: string): Promise<string> {
  const start = typed
    .trim()
    .toLowerCase()
    .replace(/^task\//, '');
  const matches: string[] = [];
  for await (const { id } of allSessions(client)) {
    if (id === start) return id;
    if (id.startsWith(start)) matches.push(id);
  }
  if (matches.length === 0) matches.push(...(await sessionsOfTasks(client, start)));
  if (matches.length > 1) throw new CliError(`${start} could mean several conversations: ${matches.join(', ')}.`);
  if (!matches[0]) throw new CliError(`There is no conversation ${typed}. \`holdfast sessions\` lists them.`);
  return matches[0];
}

async function sessionsOfTasks(client: Client, start: string): Promise<Set<string>> {
  const found = new Set<string>();
  if (isWholeId(start)) {
    const task = await client.call('GET /tasks/:id', { params: { id: start } }).catch(() => undefined);
    return task ? found.add(task.conversationId) : found;
  }
  const tasks = everyItem((before) => client.call('GET /tasks', { query: { dismissed: 'show', before, limit: PAGE } }));
  for await (const { id, conversationId } of tasks) if (id.startsWith(start)) found.add(conversationId);
  return found;
}

/** Never another person's, which an admin sees too, nor one that works on another folder. */
export async function latestOwnSession(client: Client): Promise<string> {
  const { account } = await client.call('GET /session');
  for await (const { id, channel, person, project = process.cwd() } of allSessions(client)) {
    if (channel === 'terminal' && person.id === account?.id && project === process.cwd()) return id;
  }
  throw new CliError('You have no conversation to continue in this folder. `holdfast sessions` lists the others.');
}

/** A conversation's events from its end backwards, a page at a time, until there are enough. Oldest first. */
export async function readBack(client: Client, id: string, isEnough: (events: Event[]) => boolean): Promise<Event[]> {
  let events: Event[] = [];
  for (;;) {
    const query = { before: events[0]?.number };
    const page = await client.call('GET /conversations/:id/history', { params: { id }, query });
    events = [...page, ...events];
    if (page.length === 0 || events[0]?.number === 1 || isEnough(events)) return events;
  }
}

/** What a terminal has shown is not new in the web app. A mark that is lost does no harm. */
export async function markRead(client: Client, id: string): Promise<void> {
  await client.call('POST /conversations/:id/read', { params: { id } }).catch(() => {});
}

export const reachesTaskStart = (events: Event[]) => events.some(({ type }) => type === 'task_opened');

export function ageOf({ updatedAt }: ConversationSummary): string {
  const ageMs = Date.now() - Date.parse(updatedAt);
  const [unit, unitMs] = UNITS.find(([, ms]) => ageMs >= ms) ?? [];
  return unitMs ? `${Math.floor(ageMs / unitMs)} ${unit} ago` : 'just now';
}

/** A narrow terminal gets fewer columns, and every line fits. */
export function sessionTable(sessions: ConversationSummary[], columns = Infinity): string {
  const rows = [
    ['ID', 'STATE', 'UPDATED', 'CHANNEL', 'PERSON', 'TITLE'],
    ...sessions.map((session) => {
      const { id, activity, channel, person, title } = session;
      return [shortId(id), activity ?? '', ageOf(session), channel, oneLine(person.name, 16), oneLine(title)];
    }),
  ];
  return table(columns < 80 ? rows.map((row) => row.toSpliced(2, 3)) : rows, columns);
}
