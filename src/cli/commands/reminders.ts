// `holdfast reminders`: a client of the service's API.

import type { Client } from '../../client/client.ts';
import { everyItem } from '../../client/pages.ts';
import type { ReminderSummary, RunSummary } from '../../contracts/api/reminders.ts';
import { type ReminderAction, Weekday, type When } from '../../contracts/reminders.ts';
import { oneLine } from '../../text/markdown.ts';
import { CliError } from '../errors.ts';
import { shortId } from '../terminal/sessions.ts';
import { table } from '../terminal-text.ts';
import { findId } from './listing.ts';

interface NewReminder extends Omit<When, 'kind' | 'weekdays'> {
  weekdays?: string;
  daily?: boolean;
  task?: boolean;
  chat?: string;
  check?: string;
  name?: string;
  catchUp: boolean;
}

/** In the terminal's zone, which is named since the reminder's may be another. */
export function moment(at: string | undefined): string {
  return at ? new Date(at).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'long' }) : '-';
}

function stateOf({ state, late }: RunSummary): string {
  return late ? `${state}, late` : state;
}

export function standingOf({ state, source }: ReminderSummary): string {
  return source && state === 'scheduled' ? 'on' : state;
}

/** What a new one is answered with. `advice` is for one that found no chat on a messenger. */
export function reportNew(reminder: ReminderSummary, advice: string | undefined): string {
  return advice ? `${report(reminder)}\n\nIt will show only in the web app. ${advice}` : report(reminder);
}

export function report(reminder: ReminderSummary): string {
  const { id, name, kind, text, source, webhook, schedule, nextRuns, channel, person } = reminder;
  const rows = [
    ['Reminder', id],
    ['Name', name],
    [kind === 'text' ? 'Text' : 'Task', oneLine(text, 500)],
    ['Check', source?.kind === 'check' && oneLine(source.command, 500)],
    ['Address', webhook?.address],
    ['Signed', webhook && (webhook.isSigned ? 'yes' : 'no')],
    ['For', `${person.name}, on ${channel}`],
    ['Runs', schedule],
    ['State', standingOf(reminder)],
    ['Next', reminder.when && (nextRuns.map(moment).join(', ') || '-')],
  ] as const;
  return table(rows.flatMap(([label, value]) => (value ? [[label, value]] : [])));
}

export function allReminders(client: Client, show: 'current' | 'ended'): AsyncIterable<ReminderSummary> {
  return everyItem((before) => client.call('GET /reminders', { query: { show, before } }));
}

function findReminder(client: Client, typed: string): Promise<string> {
  return findId('reminder', typed, allReminders(client, 'current'), allReminders(client, 'ended'));
}

export async function list(client: Client, { ended, json }: { ended?: boolean; json?: boolean }) {
  const reminders = await Array.fromAsync(allReminders(client, ended ? 'ended' : 'current'));
  if (json) return reminders;
  const rows = reminders.map((reminder) => {
    const { id, nextRuns, lastRun, kind, schedule, text, name } = reminder;
    const what = `${kind}: ${oneLine(text || (name ?? ''), 50)}`;
    return [shortId(id), standingOf(reminder), moment(nextRuns[0]), lastRun ? stateOf(lastRun) : '-', schedule, what];
  });
  return rows.length > 0 ? table([['ID', 'STATE', 'NEXT', 'LAST RUN', 'RUNS', 'WHAT'], ...rows]) : 'There are none.';
}

export async function show(client: Client, typed: string): Promise<string> {
  const id = await findReminder(client, typed);
  const reminder = await client.call('GET /reminders/:id', { params: { id } });
  const runs = await client.call('GET /reminders/:id/runs', { params: { id } });
  const rows = runs.map((run) => [moment(run.dueAt), stateOf(run), run.taskId ?? '-', oneLine(run.outcome ?? '', 60)]);
  const history = rows.length > 0 ? table([['DUE', 'STATE', 'TASK', 'OUTCOME'], ...rows]) : 'It has not run yet.';
  return `${report(reminder)}\n\n${history}`;
}

export async function deadLetters(client: Client): Promise<string> {
  const rows = (await client.call('GET /reminders/dead-letters')).map(({ reminder, run }) => [
    shortId(reminder.id),
    moment(run.dueAt),
    oneLine(reminder.text, 40),
    oneLine(run.outcome ?? ''),
  ]);
  return rows.length > 0 ? table([['REMINDER', 'DUE', 'TASK', 'CAUSE'], ...rows]) : 'There are none.';
}

export async function add(
  client: Client,
  words: string[],
  { task, chat, check, name, catchUp, daily, weekdays, ...rest }: NewReminder,
): Promise<string> {
  const isInterval = rest.everyMinutes !== undefined || rest.everyHours !== undefined;
  const kind = isInterval ? 'interval' : rest.cron || weekdays || daily ? 'cron' : 'once';
  const when = { ...rest, kind, weekdays: weekdays ? readWeekdays(weekdays) : undefined } as const;
  const { ownChatId, advice } = await client.call('GET /reminders/choices');
  const body = {
    kind: task ? 'task' : 'text',
    text: words.join(' '),
    when,
    catchUp,
    check,
    name,
    chatId: chat ?? ownChatId,
  } as const;
  return reportNew(await client.call('POST /reminders', { body }), chat ? undefined : advice);
}

export async function act(
  client: Client,
  action: ReminderAction,
  typed: string,
  { delaySecs }: { delaySecs?: number },
): Promise<string> {
  const id = await findReminder(client, typed);
  return report(await client.call('POST /reminders/:id/actions', { params: { id }, body: { action, delaySecs } }));
}

function readWeekdays(typed: string): Weekday[] {
  const weekdays = Weekday.array().safeParse(
    typed
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  ).data;
  if (!weekdays) throw new CliError(`--weekdays takes a list such as mon,wed,fri, not "${typed}".`);
  return weekdays;
}
