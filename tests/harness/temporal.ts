import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Service } from './service.ts';
import { until } from './wait.ts';

/** Runs `temporal …` as an operator would, and returns what it printed. */
export async function temporal(service: Service, ...args: string[]) {
  const command = [...args, '--address', service.temporalAddress(), '--output', 'json'];
  const { stdout } = await promisify(execFile)('temporal', command, {
    env: { PATH: process.env.PATH, HOME: service.home },
    maxBuffer: 2 ** 26,
  });
  return stdout;
}

export const operate = (service: Service, ...args: string[]) => temporal(service, 'workflow', ...args);

export async function historyOf(service: Service, workflowId: string) {
  return JSON.parse(await operate(service, 'show', '--workflow-id', workflowId));
}

/** The CLI is too heavy to poll with. */
async function withClient(service: Service, use) {
  const { Client, Connection } = await import('@temporalio/client');
  const connection = Connection.lazy({ address: service.temporalAddress() });
  return use(new Client({ connection })).finally(() => connection.close());
}

export const describeWorkflow = (service: Service, workflowId: string) =>
  withClient(service, (client) => client.workflow.getHandle(workflowId).describe());

/** As Temporal does when their heartbeats are overdue. */
export const giveUpActivities = (service: Service, workflowId: string) =>
  withClient(service, async (client) => {
    const { runId, raw } = await client.workflow.getHandle(workflowId).describe();
    for (const { activityId } of raw.pendingActivities)
      await client.activity.fail({ workflowId, runId, activityId }, new Error('Overdue.'));
  });

/** Waits for the workflow's latest run to end, and returns how: `COMPLETED`, `FAILED`, `CANCELLED` or `TERMINATED`. */
export function endOf(service: Service, workflowId: string) {
  return until(`${workflowId} has ended`, async () => {
    const { status } = await describeWorkflow(service, workflowId);
    return status.name !== 'RUNNING' && status.name;
  });
}

/** A history as text, with its payloads decoded. */
export function textOf(history: object) {
  return JSON.stringify(history, (key, value) => (key === 'data' && typeof value === 'string' ? atob(value) : value));
}
