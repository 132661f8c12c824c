// `holdfast tasks`: a client of the running service's API.
import type { Client } from '../../client/client.ts';
import type { TaskSummary } from '../../contracts/api/work.ts';
import type { Descendant } from '../../contracts/delegation.ts';
import type { Event } from '../../contracts/events.ts';
import type { Activity } from '../../contracts/tasks.ts';
import { CliError } from '../errors.ts';
import { type Flags, openInstall } from '../install.ts';
import { addressService } from '../service/reach.ts';
import { inert } from '../terminal-text.ts';
import { taskReport, taskTable } from './task-text.ts';

const PAGE = 100;

export interface Listing {
  state?: Activity;
  limit: number;
  json?: boolean;
}

export type TaskCommands = Awaited<ReturnType<typeof taskCommands>>;

async function eventsOf(client: Client, id: string): Promise<Event[]> {
  const events: Event[] = [];
  for (;;) {
    const query = { after: events.at(-1)?.number };
    const page = await client.call('GET /tasks/:id/history', { params: { id }, query });
    if (page.length === 0) return events;
    events.push(...page);
  }
}

/** All that is stored about a task, with the same for each of its children. */
async function recordOf(client: Client, id: string, tree: Descendant[]): Promise<object> {
  const task = await client.call('GET /tasks/:id', { params: { id } });
  const events = await eventsOf(client, id);
  const calls = [];
  for (const callId of new Set(events.flatMap((event) => ('callId' in event ? [event.callId] : [])))) {
    calls.push({ id: callId, ...(await client.call('GET /calls/:id', { params: { id: callId } })) });
  }
  const children = [];
  for (const child of tree) if (child.parentId === id) children.push(await recordOf(client, child.childId, tree));
  return { task, events, calls, children };
}

/** Each command returns what to print. */
export async function taskCommands(flags: Flags) {
  const install = openInstall(flags, { quiet: true });
  const { client, url } = await addressService(install);

  const describe = (id: string) => client.call('GET /tasks/:id', { params: { id } });
  const treeOf = (id: string) => client.call('GET /tasks/:id/tree', { params: { id } });

  return {
    async list({ state, limit, json }: Listing): Promise<string> {
      const tasks: TaskSummary[] = [];
      let before: string | undefined;
      do {
        const query = { activity: state, before, limit: Math.min(PAGE, limit - tasks.length) };
        const page = await client.call('GET /tasks', { query });
        tasks.push(...page.items);
        before = page.next ?? undefined;
      } while (before && tasks.length < limit);

      if (json) return JSON.stringify(tasks, null, 2);
      return tasks.length > 0 ? inert(taskTable(tasks)) : `There are no ${state ? `${state} ` : ''}tasks.`;
    },

    async show(id: string): Promise<string> {
      const [task, events, tree] = await Promise.all([describe(id), eventsOf(client, id), treeOf(id)]);
      return inert(taskReport(task, events, tree, install.settings().HOLDFAST_PUBLIC_URL ?? url));
    },

    async stop(id: string): Promise<string> {
      const { state } = await client.call('POST /tasks/:id/stop', { params: { id } });
      if (state !== 'stopped') throw new CliError(`That task had already ended as ${state}.`);
      return 'The task is stopped.';
    },

    async retry(id: string): Promise<string> {
      const { activity } = await describe(id);
      if (activity !== 'failed') throw new CliError(`Only a failed task can be retried, and that one is ${activity}.`);
      const { state } = await client.call('POST /tasks/:id/retry', { params: { id } });
      return state === 'queued' ? 'The task will go on after the one that is open in its chat.' : 'The task goes on.';
    },

    async export(id: string): Promise<string> {
      return JSON.stringify(await recordOf(client, id, await treeOf(id)), null, 2);
    },
  };
}
