import type { Duration } from '@temporalio/common';
import { ActivityFailure, proxyActivities, TimeoutFailure } from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';

/** A dead worker is noticed by its missing heartbeats. There is no cap on attempts: an activity says when to give up. */
function within(startToCloseTimeout: Duration, heartbeatTimeout: Duration = '4 seconds') {
  return proxyActivities<Activities>({
    startToCloseTimeout,
    heartbeatTimeout,
    retry: { initialInterval: '100 milliseconds', maximumInterval: '5 seconds' },
  });
}

const { failTask, stopTask, attendReminder } = within('5 minutes');
const { takeStep, compact, learn, fetchFiles, drainOutbox, runCheck } = within('6 hours');
const { awaitJob } = within('8 days');

export const activities = {
  failTask,
  stopTask,
  attendReminder,
  runCheck,
  takeStep,
  compact,
  learn,
  fetchFiles,
  drainOutbox,
  awaitJob,
};

/**
 * Tasks spend their time in these two, and each heartbeat is a write to Temporal's database. So they beat as seldom as
 * lets another worker go on within 10 s. A service that `isAlone` has none to hand over to, and takes back its own work
 * when it or Temporal starts. Its heartbeats only bring to light what that missed.
 */
export function lastingActivities(isAlone = false) {
  const { askModel } = within('6 hours', isAlone ? '30 seconds' : '8 seconds');
  // A command may run for a week.
  const { runCall } = within('8 days', isAlone ? '60 seconds' : '8 seconds');
  return { askModel, runCall };
}

/** Of an activity that was sent to one process's queue: that process did not take it. */
export const isUntaken = (error: unknown) => error instanceof ActivityFailure && error.cause instanceof TimeoutFailure;
