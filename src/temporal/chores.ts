// A delivery or a reminder leaves as much in Temporal as a short task does, and Postgres knows all that came of it.
// A namespace has one retention for all workflows, so these are deleted sooner by hand.
import { type Client, isGrpcServiceError } from '@temporalio/client';
import type { InTime } from './schedules.ts';

const KEPT_MS = 3_600_000;
const MOST_AT_ONCE = 200;
/** Of gRPC's status codes. */
const NOT_FOUND = 5;

/** Any that did not complete stay for an operator to see. */
const CHORES = '(WorkflowType in ("delivery", "reminder") and ExecutionStatus = "Completed")';
/** A schedule is a workflow too, which leaves a run behind after some hundred alarms, and when it is removed. */
const SPENT_SCHEDULES = '(TemporalNamespaceDivision = "TemporalScheduler" and ExecutionStatus != "Running")';

/** Deletes some of the histories that ended before `before`. */
export async function forgetChores(client: Client, inTime: InTime, before = new Date(Date.now() - KEPT_MS)) {
  const { namespace } = client.options;
  const query = `(${CHORES} or ${SPENT_SCHEDULES}) and CloseTime < "${before.toISOString()}"`;
  const { executions } = await inTime(() =>
    client.workflowService.listWorkflowExecutions({ namespace, query, pageSize: MOST_AT_ONCE }),
  );
  for (const { execution: workflowExecution } of executions) {
    await inTime(() => client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution })).catch(
      (error: unknown) => {
        // The list lags behind deletions.
        if (!isGrpcServiceError(error) || error.code !== NOT_FOUND) throw error;
      },
    );
  }
}
