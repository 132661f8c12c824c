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

/** Waits for the workflow's latest run to end, and returns how: `COMPLETED`, `FAILED`, `CANCELED` or `TERMINATED`. */
export function endOf(service: Service, workflowId: string) {
  return until(`${workflowId} has ended`, async () => {
    const { workflowExecutionInfo } = JSON.parse(await operate(service, 'describe', '--workflow-id', workflowId));
    const status = workflowExecutionInfo.status.replace('WORKFLOW_EXECUTION_STATUS_', '');
    return status !== 'RUNNING' && status;
  });
}

/** A history as text, with its payloads decoded. */
export function textOf(history: object) {
  return JSON.stringify(history, (key, value) => (key === 'data' && typeof value === 'string' ? atob(value) : value));
}
