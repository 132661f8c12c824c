import type { EventSummary, ReminderSummary } from '../../../contracts/api/reminders.ts';
import { useAction, useData } from '../../app/data.ts';
import { announceChange, useChanges } from '../../app/live.ts';
import { usePaged } from '../../app/paged.ts';
import { Link } from '../../app/router.tsx';
import { useClient } from '../../app/session.tsx';
import { Button } from '../../kit/button.tsx';
import { CloseButton, DialogButton } from '../../kit/dialog.tsx';
import { Item, Items } from '../../kit/items.tsx';
import { Section } from '../../kit/section.tsx';
import { Loaded } from '../../kit/states.tsx';
import { toastError } from '../../kit/toast.tsx';
import { momentFor, StateBadge } from './looks.tsx';

function Content({ params }: { params: { id: string; event: string } }) {
  const loaded = useData('GET /reminders/:id/events/:event', { params });
  return <Loaded from={loaded}>{({ content }) => <p className="card reminder-text mono">{content}</p>}</Loaded>;
}

function EventItem({ reminder, event }: { reminder: ReminderSummary; event: EventSummary }) {
  const client = useClient();
  const params = { id: reminder.id, event: event.id };
  const replay = useAction(() =>
    client
      .call('POST /reminders/:id/events/:event/replay', { params })
      .then(() => announceChange(reminder.conversationId), toastError),
  );
  const at = momentFor(reminder, event.createdAt);
  const isDropped = event.state === 'pending' && reminder.state === 'cancelled';
  const mayReplay = event.state !== 'pending' && reminder.actions.includes('cancel');

  const actions = (
    <>
      <DialogButton small wide action="Show" heading={`Event ${event.id}`}>
        <Content params={params} />
        <CloseButton>Close</CloseButton>
      </DialogButton>
      {mayReplay && (
        <Button small busy={replay.busy} onClick={() => replay.run()}>
          Replay
        </Button>
      )}
    </>
  );
  return (
    <Item
      title={
        <>
          {event.run?.taskId ? <Link to={`/tasks/${event.run.taskId}`}>{at}</Link> : at}
          <StateBadge state={isDropped ? 'dropped' : (event.run?.state ?? event.state)} />
        </>
      }
      facts={[reminder.source?.kind === 'webhook' && `Id ${event.sourceId}`]}
      actions={event.isKept && actions}
    >
      <p className="small excerpt reminder-outcome">{event.summary}</p>
    </Item>
  );
}

export function Events({ reminder }: { reminder: ReminderSummary }) {
  const client = useClient();
  const list = usePaged(reminder.id, (before, signal) =>
    client.call('GET /reminders/:id/events', { params: { id: reminder.id }, query: { before }, signal }),
  );
  useChanges(list.reload);

  return (
    <Section title={reminder.source?.kind === 'webhook' ? 'Deliveries' : 'Events'}>
      <Loaded from={list}>
        {({ items, more }) => (
          <>
            <Items empty="Nothing has come yet.">
              {items.map((event) => (
                <EventItem key={event.id} reminder={reminder} event={event} />
              ))}
            </Items>
            {more && <Button onClick={list.showMore}>Show more</Button>}
          </>
        )}
      </Loaded>
    </Section>
  );
}
