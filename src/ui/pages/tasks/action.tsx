import type { TaskSummary } from '../../../contracts/api/work.ts';
import { useAction } from '../../app/data.ts';
import { announceChange } from '../../app/live.ts';
import { useClient } from '../../app/session.tsx';
import { Button } from '../../kit/button.tsx';
import { toastError } from '../../kit/toast.tsx';

/** Retry for a failed task, Stop for one that has not ended, and otherwise nothing. */
export function TaskAction({ task: { id, state, conversationId }, small }: { task: TaskSummary; small?: boolean }) {
  const client = useClient();
  const failed = state === 'failed';
  const { run, busy } = useAction(() =>
    client
      .call(failed ? 'POST /tasks/:id/retry' : 'POST /tasks/:id/stop', { params: { id } })
      .then(() => announceChange(conversationId), toastError),
  );

  if (state === 'done' || state === 'stopped') return null;
  return (
    <Button small={small} icon={failed ? 'retry' : 'stop'} busy={busy} onClick={() => run()}>
      {failed ? 'Retry' : 'Stop'}
    </Button>
  );
}
