// `holdfast tasks`, for finding out what went wrong and trying again.

import type { Client } from '../../client/client.ts';
import { oneLine } from '../../text/markdown.ts';
import { count, duration } from '../../text/wording.ts';
import { UsageError } from '../errors.ts';
import { shortId } from '../terminal/sessions.ts';
import { localTime, table } from '../terminal-text.ts';
import { serviceSource } from './task-source.ts';
import { findTask, retryTask } from './tasks.ts';

const NONE_WAITS = 'No failed task is waiting.';

const paramsOf = async (client: Client, typed: string) => ({ id: await findTask(serviceSource(client), typed) });

export async function request(client: Client, typed: string, { step }: { step?: number }) {
  return client.call('GET /tasks/:id/request', { params: await paramsOf(client, typed), query: { step } });
}

export async function fork(client: Client, typed: string, body: { step: number; model?: string; message?: string }) {
  const { id, conversationId } = await client.call('POST /tasks/:id/forks', {
    params: await paramsOf(client, typed),
    body,
  });
  return `The fork is task ${id}. It asks before it reaches outside.\nFollow it with: holdfast attach ${shortId(conversationId)}`;
}

export async function failures(client: Client, query: { since?: string }): Promise<string> {
  const groups = await client.call('GET /failures', { query });
  const rows = groups.map(({ id, tasks, latestAt, cause }) => [
    id,
    String(tasks),
    localTime(latestAt),
    oneLine(cause, 200),
  ]);
  return rows.length > 0 ? table([['GROUP', 'TASKS', 'LATEST', 'CAUSE'], ...rows]) : NONE_WAITS;
}

export async function retry(
  client: Client,
  typed: string | undefined,
  { failed, ...body }: { failed?: boolean; since?: string; group?: string },
) {
  const isOfMany = Boolean(failed || body.since || body.group);
  if (isOfMany === Boolean(typed)) throw new UsageError("Give either a task's id or --failed.");
  if (typed) return retryTask(client, typed);
  const { retried, takesMs } = await client.call('POST /failures/retry', { body });
  if (retried === 0) return NONE_WAITS;
  return `Retrying ${count(retried, 'task')}${takesMs > 0 ? `, spread over ${duration(takesMs)}` : ''}.`;
}
