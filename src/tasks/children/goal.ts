// A goal is a task that asks no model: each of its steps starts the children that have become ready.
import { stepStates } from '../../client/goals.ts';
import { shorten } from '../../client/markdown.ts';
import type { GoalStep } from '../../contracts/delegation.ts';
import { json } from '../../store/tables.ts';
import type { Change } from '../change.ts';
import { isLive } from '../lifecycle.ts';
import { type Task, updateTask } from '../task-rows.ts';
import { requestOf, takeInputs, unreadInputs } from '../transcript.ts';
import { createChild, delegateTo } from './delegate.ts';
import { childrenOf, readChild } from './tree.ts';

const RESULTS_CHARS = 45_000;

/** Starts what is ready. Once nothing is left to run, it records the goal's outcome. The caller holds the chat's lock. */
export async function advanceGoal(
  change: Change,
  goal: Task,
  plan: GoalStep[],
): Promise<'running' | 'done' | 'failed'> {
  const { db } = change;
  await takeInputs(db, goal, await unreadInputs(db, goal.id));
  const children = await childrenOf(db, goal.id);
  const childFor = (id: string) => children.find(({ stepId }) => stepId === id);
  const states = stepStates(plan, (id) => {
    const state = childFor(id)?.state;
    return state === 'open' ? 'running' : state;
  });

  function resultsOf(ids: string[]): string[] {
    const share = Math.floor(RESULTS_CHARS / ids.length);
    return ids.map((id) => `## ${id}: ${states.get(id)}\n${shorten(childFor(id)?.outcome ?? '', share)}`.trim());
  }

  const ready = plan.filter(({ id }) => states.get(id) === 'ready');
  const { handle, depth, lineage, tools } = (await readChild(db, goal.id)).delegate;
  for (const { id, task, after } of ready) {
    const request = [
      task,
      `This is one step towards a goal. Do only this step. The goal:\n${await requestOf(db, goal.id)}`,
      ...(after.length > 0 ? ['The results of the steps before it:', ...resultsOf(after)] : []),
    ].join('\n\n');
    // A step that was stopped goes on from what it had done.
    const earlier = children.findLast(({ delegate }) => delegate.handle === id);
    if (earlier)
      await createChild(change, goal, earlier, {
        request: `Finish this now, without redoing what is done.\n\n${request}`,
        stepId: id,
      });
    else await delegateTo(change, goal, { request, label: task, stepId: id, depth: depth + 1, lineage, tools });
  }
  if (ready.length > 0 || children.some(isLive)) {
    if (goal.outcome) await updateTask(change, goal.id, { outcome: null });
    return 'running';
  }

  const ids = plan.map(({ id }) => id);
  const unfinished = ids.filter((id) => states.get(id) !== 'done').map((id) => `${id} ${states.get(id)}`);
  const verdict = unfinished.length
    ? [
        `Not finished: ${unfinished.join(', ')}.`,
        `To run only these again, send ${handle} any advice with message_sub_agent.`,
      ]
    : [];
  await updateTask(change, goal.id, { outcome: json([...verdict, ...resultsOf(ids)].join('\n\n')) });
  return unfinished.length ? 'failed' : 'done';
}
