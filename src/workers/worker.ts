import { fileURLToPath } from 'node:url';
import { type LogLevel, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { type ActivityParts, createActivities } from '../activities/index.ts';
import type { Logger } from '../contracts/logger.ts';
import type { TemporalPlace } from '../contracts/workflows.ts';

/** Temporal warns of every failed attempt, which our own log lines already explain. */
function installRuntime(log: Logger): void {
  const write = (level: LogLevel, message: string, meta?: object) =>
    log[level === 'ERROR' ? 'error' : 'debug']({ temporal: meta }, message);
  const at = (level: LogLevel) => (message: string, meta?: object) => write(level, message, meta);
  Runtime.install({
    logger: { log: write, trace() {}, debug() {}, info: at('INFO'), warn: at('WARN'), error: at('ERROR') },
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} } },
    shutdownSignals: [],
  });
}

/** One connection serves both the worker and the client. Call it once in a process. */
export function connectToTemporal(address: string, log: Logger): Promise<NativeConnection> {
  installRuntime(log);
  return NativeConnection.connect({ address });
}

export function createWorker(
  connection: NativeConnection,
  place: TemporalPlace,
  parts: ActivityParts,
): Promise<Worker> {
  return Worker.create({
    connection,
    ...place,
    workflowBundle: { codePath: fileURLToPath(new URL('./workflows.js', import.meta.url)) },
    activities: createActivities(parts),
    // Nearly all activities are waits, on a model or on a command.
    maxConcurrentActivityTaskExecutions: 2000,
    maxCachedWorkflows: 200,
    // After a crash, work resumes once the heartbeat and this timeout have passed.
    stickyQueueScheduleToStartTimeout: '1 second',
    maxHeartbeatThrottleInterval: '500 milliseconds',
    shutdownGraceTime: '2 seconds',
  });
}
