// The tools for sub-agents and goals that have been started.
import { z } from 'zod';
import { shorten } from '../../client/markdown.ts';
import { count, describeCall } from '../../client/wording.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Db } from '../../store/database.ts';
import { type CallScope, unfinishedCalls } from '../../tasks/calls.ts';
import type { Change } from '../../tasks/change.ts';
import { messageChild } from '../../tasks/children/delegate.ts';
import { describeChild, takeReports } from '../../tasks/children/report.ts';
import { type Child, childrenOf, subAgentsOf } from '../../tasks/children/tree.ts';
import { stopQuietly } from '../../tasks/control/stop.ts';
import { isLive, nudgeChildren, openQueuedChildren } from '../../tasks/lifecycle.ts';
import { readTask } from '../../tasks/task-rows.ts';
import { unreadInputs } from '../../tasks/transcript.ts';
import { defineTool, type Finding } from '../tool.ts';

const MAX_WAIT_MS = 366 * 24 * 3_600_000;

const ids = z.array(z.string()).max(200).optional().describe('Default: all.');

/** With no handles, those that this task started or took over. */
async function find(db: Db, call: CallScope, handles: string[] = []): Promise<Child[]> {
  const all = await subAgentsOf(db, call.conversationId);
  if (handles.length === 0) return all.filter(({ parentId }) => parentId === call.taskId);
  return [...new Set(handles)].map((handle) => {
    const child = all.find(({ delegate }) => delegate.handle === handle);
    if (child) return child;
    throw new Problem(
      `You have no sub-agent "${handle}". Yours are: ${all.map(({ delegate }) => delegate.handle).join(', ') || 'none'}.`,
    );
  });
}

/** Waits for these children to end, and gives their reports as the call's result, so that none comes again as input. */
export async function awaitReports(change: Change, call: CallScope, children: Child[], until?: Date): Promise<Finding> {
  const isAwaited = children.some((child) => isLive(child) && child.parentId === call.taskId);
  const isSpokenTo = (await unreadInputs(change.db, call.taskId)).some(({ kind }) => kind !== 'report');
  if (isAwaited && !isSpokenTo && !(until && until.getTime() <= Date.now())) {
    await nudgeChildren(change, call.taskId);
    return { waiting: true, until };
  }

  const lines: string[] = [];
  for (const child of children) {
    const reports = await takeReports(change.db, call.taskId, [child]);
    lines.push(...reports.map(({ text }) => text));
    if (reports.length === 0 || isLive(child)) lines.push(describeChild(child));
  }
  if (isAwaited) lines.push(isSpokenTo ? 'The wait ended early; what ended it follows.' : 'The wait timed out.');
  return lines.join('\n\n') || 'You have no sub-agents.';
}

export const waitSubAgents = defineTool({
  name: 'wait_sub_agents',
  description: 'Wait for sub-agents to end, at no cost, and get their reports.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ ids, timeout_ms: z.number().min(0).max(MAX_WAIT_MS).optional() }),
  subject: ({ ids = [] }) => ids.join(', '),
  async run({ ids, timeout_ms }, { call }) {
    const until = timeout_ms === undefined ? undefined : new Date(call.claimedAt.getTime() + timeout_ms);
    return async (change) => awaitReports(change, call, await find(change.db, call, ids), until);
  },
});

export const cancelSubAgents = defineTool({
  name: 'cancel_sub_agents',
  description: 'Stop sub-agents or goals, with their commands.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ ids }),
  subject: ({ ids = [] }) => ids.join(', '),
  async run({ ids }, { call }) {
    return async (change) => {
      const stopped: string[] = [];
      for (const child of await find(change.db, call, ids)) {
        if (await stopQuietly(change, child)) stopped.push(child.delegate.handle);
      }
      await openQueuedChildren(change, call.taskId);
      return stopped.length > 0 ? `Stopped ${stopped.join(', ')}.` : 'None of them was running.';
    };
  },
});

async function statusOf(db: Db, child: Child): Promise<string> {
  if (!isLive(child)) return `${describeChild(child)} ${shorten(child.outcome ?? '', 800)}`.trim();
  const now = child.plan
    ? (await childrenOf(db, child.id)).map(describeChild)
    : [
        `${count(child.steps, 'step')} so far.`,
        ...(await unfinishedCalls(db, child.id)).map((call) => `Now: ${shorten(describeCall(call), 200)}`),
      ];
  return [describeChild(child), ...now].join('\n');
}

export const subAgentStatus = defineTool({
  name: 'sub_agent_status',
  description: 'See how the sub-agents and goals of this conversation are getting on.',
  effect: 'read',
  input: z.object({ ids }),
  async run({ ids }, { call, tasks: { db } }) {
    const children = await (ids?.length ? find(db, call, ids) : subAgentsOf(db, call.conversationId));
    return (await Promise.all(children.map((child) => statusOf(db, child)))).join('\n\n') || 'You have no sub-agents.';
  },
});

export const messageSubAgent = defineTool({
  name: 'message_sub_agent',
  description:
    'Write to a sub-agent. One that has ended goes on with all that it knew. A goal that failed runs its unfinished steps again.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ id: z.string(), text: z.string().trim().min(1).max(50_000) }),
  subject: ({ id, text }) => `${id}: ${text}`,
  async run({ id, text }, { call }) {
    return async (change) => {
      const parent = await readTask(change.db, call.taskId);
      for (const child of await find(change.db, call, [id])) await messageChild(change, parent, child, text);
      return `Sent. You will be told when ${id} ends.`;
    };
  },
});
