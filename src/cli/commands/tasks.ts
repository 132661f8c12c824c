// `holdfast tasks`.

import type { Client } from '../../client/client.ts';
import { everyItem } from '../../client/pages.ts';
import type { TaskSummary } from '../../contracts/api/work.ts';
import type { Descendant } from '../../contracts/delegation.ts';
import type { Event } from '../../contracts/events.ts';
import type { Activity } from '../../contracts/tasks.ts';
import { CliError } from '../errors.ts';
import type { Install } from '../install.ts';
import { findId, type Listing } from './listing.ts';
import { openTaskSource, serviceSource, type TaskSource } from './task-source.ts';
import { taskReport, taskTable } from './task-text.ts';

const PAGE = 200;

function allTasks(source: TaskSource, limit: number, activity?: Activity): AsyncIterable<TaskSummary> {
  return everyItem((before) => source.list({ activity, dismissed: 'show', before, limit: Math.min(PAGE, limit) }));
}

/** By its id, the start of that, or its workflow's. */
export function findTask(source: TaskSource, typed: string): Promise<string> {
  return findId('task', typed.replace(/^\s*task\//i, ''), allTasks(source, PAGE));
}

async function eventsOf(source: TaskSource, id: string): Promise<Event[]> {
  const events: Event[] = [];
  for (;;) {
    const page = await source.history(id, events.at(-1)?.number ?? 0);
    if (page.length === 0) return events;
    events.push(...page);
  }
}

/** All that is stored about a task, with the same for each of its children. */
async function recordOf(client: Client, id: string, tree: Descendant[]): Promise<object> {
  const source = serviceSource(client);
  const task = await source.describe(id);
  const events = await eventsOf(source, id);
  const calls = [];
  for (const callId of new Set(events.flatMap((event) => ('callId' in event ? [event.callId] : [])))) {
    calls.push({ id: callId, ...(await client.call('GET /calls/:id', { params: { id: callId } })) });
  }
  const children = [];
  for (const child of tree) if (child.parentId === id) children.push(await recordOf(client, child.childId, tree));
  return { task, events, calls, children };
}

export async function list(install: Install, { state, limit, json }: Listing & { state?: Activity }) {
  await using stack = new AsyncDisposableStack();
  const source = await openTaskSource(install, stack);
  const tasks: TaskSummary[] = [];
  for await (const task of allTasks(source, limit, state)) if (tasks.push(task) >= limit) break;

  if (json) return tasks;
  if (!source.url && tasks.some(({ closedAt }) => !closedAt)) {
    console.error('No service is running. Open tasks go on at `holdfast serve`.');
  }
  if (tasks.length === 0) return `There are no ${state ? `${state} ` : ''}tasks.`;
  return taskTable(tasks, process.stdout.columns);
}

export async function show(install: Install, typed: string): Promise<string> {
  await using stack = new AsyncDisposableStack();
  const source = await openTaskSource(install, stack);
  const id = await findTask(source, typed);
  const [task, events, tree] = await Promise.all([source.describe(id), eventsOf(source, id), source.tree(id)]);
  return taskReport(task, events, tree, install.settings().HOLDFAST_PUBLIC_URL ?? source.url ?? '');
}

export async function stopTask(client: Client, typed: string): Promise<string> {
  const params = { id: await findTask(serviceSource(client), typed) };
  const { state } = await client.call('POST /tasks/:id/stop', { params });
  if (state !== 'stopped') throw new CliError(`That task had already ended as ${state}.`);
  return 'The task is stopped.';
}

export async function retryTask(client: Client, typed: string): Promise<string> {
  const params = { id: await findTask(serviceSource(client), typed) };
  const { activity } = await client.call('GET /tasks/:id', { params });
  if (activity !== 'failed') throw new CliError(`Only a failed task can be retried, and that one is ${activity}.`);
  const { state } = await client.call('POST /tasks/:id/retry', { params });
  return state === 'queued' ? 'The task will go on after the one that is open in its chat.' : 'The task goes on.';
}

export async function dismissTask(client: Client, typed: string): Promise<string> {
  await client.call('POST /tasks/:id/dismiss', { params: { id: await findTask(serviceSource(client), typed) } });
  return 'The task is dismissed. It can still be retried.';
}

export async function exportTask(client: Client, typed: string): Promise<object> {
  const source = serviceSource(client);
  const id = await findTask(source, typed);
  return recordOf(client, id, await source.tree(id));
}
