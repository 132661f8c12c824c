// `holdfast webhooks`: a client of the service's API.

import { text as readAll } from 'node:stream/consumers';
import type { Client } from '../../client/client.ts';
import type { ReminderSummary } from '../../contracts/api/reminders.ts';
import { oneLine } from '../../text/markdown.ts';
import { CliError } from '../errors.ts';
import { shortId } from '../terminal/sessions.ts';
import { table } from '../terminal-text.ts';
import { allReminders, moment, report, reportNew, standingOf } from './reminders.ts';

async function allWebhooks(client: Client): Promise<ReminderSummary[]> {
  return (await Array.fromAsync(allReminders(client, 'current'))).filter(({ source }) => source?.kind === 'webhook');
}

/** By its name, or by the start of its id where several chats have that name. */
async function find(client: Client, typed: string): Promise<ReminderSummary> {
  const all = await allWebhooks(client);
  const named = all.filter(({ name }) => name?.toLowerCase() === typed.toLowerCase());
  const [webhook, another] =
    named.length > 0 ? named : all.filter(({ id }) => typed.length >= 4 && id.startsWith(typed));
  if (!webhook) throw new CliError(`There is no webhook "${typed}". \`holdfast webhooks\` lists them.`);
  if (another) throw new CliError(`Several webhooks fit "${typed}". Give the id that \`holdfast webhooks\` shows.`);
  return webhook;
}

export async function list(client: Client): Promise<string> {
  const rows = (await allWebhooks(client)).map((reminder) => [
    shortId(reminder.id),
    reminder.name ?? '',
    standingOf(reminder),
    reminder.webhook?.address ?? '-',
  ]);
  return rows.length > 0 ? table([['ID', 'NAME', 'STATE', 'ADDRESS'], ...rows]) : 'There are none.';
}

export async function add(
  client: Client,
  name: string,
  words: string[],
  { task, filter, chat }: { task?: boolean; filter?: string[]; chat?: string },
): Promise<string> {
  const { ownChatId, advice } = await client.call('GET /reminders/choices');
  const kind = task ? 'task' : words.length > 0 ? 'text' : 'wake';
  const body = { name, kind, text: words.join(' '), filter, chatId: chat ?? ownChatId } as const;
  return reportNew(await client.call('POST /webhooks', { body }), chat ? undefined : advice);
}

export async function show(client: Client, typed: string): Promise<string> {
  const webhook = await find(client, typed);
  const { items } = await client.call('GET /reminders/:id/events', {
    params: { id: webhook.id },
    query: { limit: 20 },
  });
  const rows = items.map(({ id, createdAt, state, run, summary }) => [
    id,
    moment(createdAt),
    run?.state ?? state,
    oneLine(summary, 60),
  ]);
  const history =
    rows.length > 0 ? table([['DELIVERY', 'AT', 'OUTCOME', 'CONTENT'], ...rows]) : 'Nothing has come yet.';
  return `${report(webhook)}\n\n${history}`;
}

export async function secret(
  client: Client,
  typed: string,
  options: { stdin?: boolean; remove?: boolean },
): Promise<string> {
  const params = { id: (await find(client, typed)).id };
  if (options.remove) {
    await client.call('DELETE /webhooks/:id/secret', { params });
    return 'It takes unsigned deliveries.';
  }
  const body = { secret: options.stdin ? await readAll(process.stdin) : undefined };
  const made = await client.call('POST /webhooks/:id/secret', { params, body });
  return options.stdin ? 'It takes only deliveries that are signed with that secret.' : made.secret;
}

export async function replay(client: Client, typed: string, event: string): Promise<string> {
  await client.call('POST /reminders/:id/events/:event/replay', {
    params: { id: (await find(client, typed)).id, event },
  });
  return `Delivery ${event} has come again.`;
}

export async function remove(client: Client, typed: string): Promise<string> {
  const { id, name } = await find(client, typed);
  await client.call('POST /reminders/:id/actions', { params: { id }, body: { action: 'cancel' } });
  return `The address of ${name} no longer works.`;
}
