// Temporal runs workflows in a thread of their own, which loads a second copy of the SDK and copies every activation
// there and back. Ours only choose the next activity, so they run in the main thread, in the same sandbox.
import { Worker } from '@temporalio/worker';
import type { CompiledWorkerOptions } from '@temporalio/worker/lib/worker-options';
import type { WorkflowCreateOptions, WorkflowCreator } from '@temporalio/worker/lib/workflow/interface';
import { ReusableVMWorkflowCreator } from '@temporalio/worker/lib/workflow/reusable-vm';
import { globalHandlers } from '@temporalio/worker/lib/workflow/vm-shared';
import type { WorkflowBundleWithSourceMapAndFilename as Bundle } from '@temporalio/worker/lib/workflow/workflow-worker-thread/input';

/** Node enforces one by starting a thread at each entry to the sandbox. Every loop of our workflows awaits. */
const NO_TIME_LIMIT = undefined as never;

/** The hooks behind the Temporal UI's call stack would slow every promise of the process, if they stayed on. */
function traced<Result>(run: () => Result): Result {
  globalHandlers.install();
  try {
    return run();
  } finally {
    globalHandlers.uninstall();
  }
}

export class InThreadWorker extends Worker {
  protected static override async createWorkflowCreator(
    bundle: Bundle,
    { activities }: CompiledWorkerOptions,
  ): Promise<WorkflowCreator> {
    const activityNames = new Set(activities.keys());
    const creator = await traced(() => ReusableVMWorkflowCreator.create(bundle, NO_TIME_LIMIT, activityNames));
    return {
      async createWorkflow(options: WorkflowCreateOptions) {
        const workflow = await creator.createWorkflow(options);
        return {
          activate: (activation) => traced(() => workflow.activate(activation)),
          getAndResetSinkCalls: () => workflow.getAndResetSinkCalls(),
          dispose: () => workflow.dispose(),
        };
      },
      destroy: () => creator.destroy(),
    };
  }
}
