import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  continueAsNew,
  isCancellation,
  startChild,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import {
  type Births,
  CAUSE_ATTRIBUTE,
  type CallVerdict,
  type Next,
  type PendingCall,
  type TaskOrder,
  WORKFLOW_TASK_TIMEOUT,
} from '../contracts/workflows.ts';
import { activities, isUntaken, lastingActivities } from './activities.ts';
import { listenForWakes, type Mark } from './wakes.ts';

/**
 * Holds no cursor: each activity asks Postgres what is next. So any run, from any point, continues the task. `step` only
 * saves asking that apart from the model request, which is an activity of its own name.
 */
export async function task({ taskId, step, isAlone }: TaskOrder): Promise<void> {
  const { askModel } = lastingActivities(isAlone);
  const mark = listenForWakes();

  while (!workflowInfo().continueAsNewSuggested) {
    try {
      const beforeStep = mark();
      const next: Next = await (step
        ? askModel.executeWithOptions({ summary: `Step ${step}` }, [{ taskId }])
        : activities.takeStep.executeWithOptions({ summary: 'See what is due' }, [{ taskId }]));
      step = next.step;
      if (next.kind === 'closed') return;
      if (next.kind === 'fetch')
        await activities.fetchFiles.executeWithOptions({ summary: 'Attached files' }, [{ taskId }]);
      if (next.kind === 'compact')
        await activities.compact.executeWithOptions({ summary: 'Summarise old turns' }, [{ taskId }]);
      if (next.kind === 'wait')
        await startChildren(next, isAlone).then(() => beforeStep.woken(next.untilMs, next.waitsFor));
      if (next.kind === 'calls') {
        for (const batch of next.batches) await Promise.all(batch.map((call) => settle(call, mark, isAlone)));
      }
    } catch (error) {
      await giveUp(taskId, error);
    }
  }
  await continueAsNew<typeof task>({ taskId, step, isAlone });
}

async function settle(call: PendingCall, mark: () => Mark, isAlone?: boolean): Promise<void> {
  // Leaving a call unsettled is safe, as the next run finds it again.
  while (!workflowInfo().continueAsNewSuggested) {
    const beforeCall = mark();
    const verdict = await runAnywhere(call, isAlone);
    await startChildren(verdict, isAlone);
    if (verdict.kind === 'settled') return;
    if (verdict.kind === 'wait') await beforeCall.woken(verdict.untilMs, verdict.waitsFor);
  }
}

/** If the worker that a call is pinned to does not take it, that one is gone, and any other may. */
async function runAnywhere({ callId, tool: summary }: PendingCall, isAlone?: boolean): Promise<CallVerdict> {
  const { runCall } = lastingActivities(isAlone);
  const verdict = await runCall.executeWithOptions({ summary }, [{ callId }]);
  if (verdict.kind !== 'elsewhere') return verdict;
  try {
    const there = { summary, taskQueue: verdict.taskQueue, scheduleToStartTimeout: '10 seconds' } as const;
    return await runCall.executeWithOptions(there, [{ callId }]);
  } catch (error) {
    if (!isUntaken(error)) throw error;
    return runCall.executeWithOptions({ summary }, [{ callId, abandon: verdict.taskQueue }]);
  }
}

/** The tree is in Postgres, and children report there. They are child workflows so that operators see it too. */
async function startChildren({ children = [] }: Births, isAlone?: boolean): Promise<void> {
  const starts = children.map((taskId) =>
    startChild(task, {
      workflowId: `task/${taskId}`,
      args: [{ taskId, step: 1, isAlone }],
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
      parentClosePolicy: 'ABANDON',
      cancellationType: 'ABANDON',
      typedSearchAttributes: workflowInfo().typedSearchAttributes,
      staticSummary: 'Sub-agent or goal',
      staticDetails: `Its messages and calls: \`holdfast tasks show ${taskId}\``,
    }).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }),
  );
  await Promise.all(starts);
}

/** Returns only in a run that was reset from the one that failed: that run is there to try again. */
async function giveUp(taskId: string, error: unknown): Promise<void> {
  if (isCancellation(error)) {
    await CancellationScope.nonCancellable(() =>
      activities.stopTask.executeWithOptions({ summary: 'Record the stop' }, [{ taskId }]),
    );
    throw error;
  }
  if (!(error instanceof ActivityFailure)) throw error;

  const failure = error.cause instanceof ApplicationFailure ? error.cause : error;
  const telling = { summary: 'Tell the user why it failed' };
  const { failedRunId } = await activities.failTask.executeWithOptions(telling, [{ taskId, cause: failure.message }]);
  if (failedRunId !== workflowInfo().runId) return;

  const value = (failure instanceof ApplicationFailure && failure.type) || 'Timeout';
  if (workflowInfo().typedSearchAttributes.get(CAUSE_ATTRIBUTE))
    upsertSearchAttributes([{ key: CAUSE_ATTRIBUTE, value }]);
  throw failure;
}
