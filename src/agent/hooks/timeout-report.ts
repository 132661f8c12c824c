import { count, duration } from '../../client/wording.ts';
import type { Situation } from '../situation.ts';
import type { Hook } from './hook.ts';
import { reportOn } from './report.ts';

function limitReached({ task, settings }: Situation): string | undefined {
  const { stepsFrom = 0, workMsFrom = 0 } = task.marks;
  const { AGENT_MAX_ITERATIONS: maxSteps, AGENT_TIMEOUT_SECS: maxSecs } = settings;
  if (task.steps - stepsFrom >= maxSteps)
    return `I have reached the limit of ${count(maxSteps, 'step')} (AGENT_MAX_ITERATIONS).`;
  if (task.workMs - workMsFrom >= maxSecs * 1000)
    return `I have reached the limit of ${duration(maxSecs * 1000)} of work (AGENT_TIMEOUT_SECS).`;
  return undefined;
}

/** Pauses a task at its limit of steps or of working time. Going on grants as much again. */
export const timeoutReport: Hook = {
  name: 'timeout_report',
  async beforeStep(situation) {
    const reason = limitReached(situation);
    if (!reason) return undefined;
    const { steps, workMs } = situation.task;
    return {
      pause: {
        report: reportOn(situation, reason),
        grant: { stepsFrom: steps, workMsFrom: workMs },
        needsButton: false,
      },
    };
  },
};
