import { count, tokenCount } from '../../client/wording.ts';
import type { Db } from '../../store/database.ts';
import { spendingOf } from '../../tasks/usage.ts';
import type { Situation } from '../situation.ts';
import type { Hook } from './hook.ts';
import { reportOn } from './report.ts';

async function limitReached(db: Db, { task, settings }: Situation): Promise<string | undefined> {
  const { SUB_AGENT_MAX_ITERATIONS: maxSteps, SUB_AGENT_MAX_TOKENS: maxTokens } = settings;
  if (task.steps >= maxSteps) return `It reached its limit of ${count(maxSteps, 'step')} (SUB_AGENT_MAX_ITERATIONS).`;
  const { inputTokens, outputTokens } = await spendingOf(db, { taskId: task.id });
  return inputTokens + outputTokens >= maxTokens
    ? `It reached its limit of ${tokenCount(maxTokens)} tokens (SUB_AGENT_MAX_TOKENS).`
    : undefined;
}

/** Ends a sub-agent at its limit of steps or of tokens. Its parent may message it to go on. */
export const subAgentSafety: Hook = {
  name: 'sub_agent_safety',
  async beforeStep(situation, { db }) {
    const reason = situation.task.parentId && (await limitReached(db, situation));
    return reason ? { pause: { report: reportOn(situation, reason), grant: {} } } : undefined;
  },
};
