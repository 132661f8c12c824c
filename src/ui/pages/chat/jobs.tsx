import type { ConversationDetail } from '../../../contracts/api/conversations.ts';
import { announceChange } from '../../app/live.ts';
import { useClient } from '../../app/session.tsx';
import { Button } from '../../kit/button.tsx';
import { Spinner } from '../../kit/icon.tsx';
import { toastError } from '../../kit/toast.tsx';

/** The chat's background jobs, which outlive the tasks that started them. */
export function Jobs({ conversation: { id, jobs } }: { conversation: ConversationDetail }) {
  const client = useClient();
  if (jobs.length === 0) return null;
  const commands = jobs.map(({ command }) => command);
  const stop = () =>
    client.call('POST /conversations/:id/stop', { params: { id } }).then(() => announceChange(id), toastError);

  return (
    <section className="tray jobs" aria-label="Background jobs">
      <Spinner />
      <strong>{jobs.length} in the background</strong>
      <code className="grow truncate" title={commands.join('\n')}>
        {commands.join(' · ')}
      </code>
      <Button variant="quiet" small title="Stops this chat's jobs and tasks" onClick={stop}>
        Stop all
      </Button>
    </section>
  );
}
