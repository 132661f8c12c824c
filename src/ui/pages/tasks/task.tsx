import { useMemo } from 'react';
import type { TaskSummary } from '../../../contracts/api/work.ts';
import type { Event } from '../../../contracts/events.ts';
import { shorten } from '../../../text/markdown.ts';
import { duration } from '../../../text/wording.ts';
import { useNow } from '../../app/live.ts';
import { hasRole } from '../../app/roles.ts';
import { Link } from '../../app/router.tsx';
import { useAccount } from '../../app/session.tsx';
import { ActivityBadge } from '../../kit/badge.tsx';
import { DeedList } from '../../kit/deeds.tsx';
import { Figure, Figures } from '../../kit/figures.tsx';
import { channelName, moment } from '../../kit/format.ts';
import { Icon } from '../../kit/icon.tsx';
import { Page } from '../../kit/page.tsx';
import { Section } from '../../kit/section.tsx';
import { SpendingFigures } from '../../kit/spending.tsx';
import { Loaded, Notice } from '../../kit/states.tsx';
import { Ticked } from '../../kit/ticked.tsx';
import { TaskTree } from '../../tree/task-tree.tsx';
import { TaskActions } from './action.tsx';
import { Connections } from './connections.tsx';
import { entriesOf } from './entries.ts';
import { TaskItems } from './items.tsx';
import { StepActions } from './step.tsx';
import { Timeline } from './timeline.tsx';
import { useTask } from './use-task.ts';
import { Waits } from './waits.tsx';

const TITLE_CHARS = 90;

function Links({ task }: { task: TaskSummary }) {
  return (
    <div className="row">
      <TaskActions task={task} />
      {task.parentId && (
        <Link className="button" to={`/tasks/${task.parentId}`}>
          <Icon name="arrow-up" />
          Parent task
        </Link>
      )}
      {task.fork && !task.parentId && (
        <Link className="button" to={`/forks/${task.id}`}>
          <Icon name="copy" />
          Compare with the original
        </Link>
      )}
      <Link className="button" to={`/c/${task.conversationId}`}>
        <Icon name="chat" />
        Chat
      </Link>
      <Link className="button" to={`/files/${task.chatId}?from=${task.conversationId}`}>
        <Icon name="folder" />
        Files
      </Link>
      {task.temporalPath && (
        <a className="button" href={task.temporalPath} target="_blank" rel="noopener">
          <Icon name="external" />
          Open in Temporal
        </a>
      )}
    </div>
  );
}

function Details({ task, below, events }: { task: TaskSummary; below: TaskSummary[]; events: Event[] }) {
  const nowMs = useNow();
  const entries = useMemo(() => entriesOf(events), [events]);
  const span = { fromMs: Date.parse(task.createdAt), toMs: task.closedAt ? Date.parse(task.closedAt) : nowMs };
  const retries = events.filter(({ type }) => type === 'retrying').length;
  const isAdmin = hasRole(useAccount(), 'admin');

  return (
    <Page
      title={shorten(task.request || 'A file', TITLE_CHARS)}
      lead={
        <span className="row">
          <ActivityBadge activity={task.activity} />
          {[task.dismissed && 'Dismissed', task.person.name, channelName(task.channel), moment(task.createdAt)]
            .filter(Boolean)
            .join(' · ')}
        </span>
      }
    >
      <Links task={task} />
      {task.cause && (
        <Notice tone={task.state === 'failed' ? 'danger' : 'warn'}>
          <Ticked text={task.cause} />
        </Notice>
      )}
      {isAdmin && task.cause && !task.goal && <StepActions task={task} step={task.steps + 1} />}
      <Waits task={task} />
      {task.closedAt && <DeedList deeds={events.findLast((event) => event.type === 'task_closed')?.deeds} />}
      <Figures>
        <Figure label={task.closedAt ? 'Took' : 'So far'} value={duration(span.toMs - span.fromMs)} />
        {task.goal ? (
          <Figure label="Steps done" value={`${task.goal.done} of ${task.goal.steps}`} />
        ) : (
          <Figure label="Steps" value={task.steps} note={`${retries || 'No'} ${retries === 1 ? 'retry' : 'retries'}`} />
        )}
        <SpendingFigures spent={task.spending} />
      </Figures>
      <TaskTree taskId={task.id} />
      {below.length > 0 && (
        <Section title={task.goal ? 'Steps' : 'Delegated work'}>
          <TaskItems tasks={below} />
        </Section>
      )}
      <Connections taskId={task.id} />
      <Section title="Timeline">
        <Timeline
          entries={entries}
          span={span}
          underStep={(step) => isAdmin && <StepActions task={task} step={step} />}
        />
      </Section>
    </Page>
  );
}

export function TaskPage({ id }: { id: string }) {
  return <Loaded from={useTask(id)}>{(found) => <Details {...found} />}</Loaded>;
}
