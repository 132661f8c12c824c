import type { GoalStep } from '../contracts/delegation.ts';
import type { Activity } from '../contracts/tasks.ts';

/** Of a step with no task yet: `ready` to start, `blocked` by steps still to finish, or `skipped` as one of them did not. */
export type StepState = Activity | 'ready' | 'blocked' | 'skipped';

/** The steps in rows, each needing only those of earlier rows. A step in a cycle, or after an unknown one, is in none. */
export function inLayers(plan: GoalStep[]): GoalStep[][] {
  const layers: GoalStep[][] = [];
  const placed = new Set<string>();
  for (;;) {
    const layer = plan.filter(({ id, after }) => !placed.has(id) && after.every((other) => placed.has(other)));
    if (layer.length === 0) return layers;
    layers.push(layer);
    for (const { id } of layer) placed.add(id);
  }
}

export function stepStates(
  plan: GoalStep[],
  activityOf: (stepId: string) => Activity | undefined,
): Map<string, StepState> {
  const states = new Map<string, StepState>();
  for (const { id, after } of inLayers(plan).flat()) {
    const before = after.map((other) => states.get(other));
    const isCutOff = before.some((state) => state === 'failed' || state === 'stopped' || state === 'skipped');
    const unstarted = isCutOff ? 'skipped' : before.every((state) => state === 'done') ? 'ready' : 'blocked';
    states.set(id, activityOf(id) ?? unstarted);
  }
  return states;
}
