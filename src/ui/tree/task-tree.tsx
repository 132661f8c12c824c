import './tree.css';
import type { Descendant } from '../../contracts/delegation.ts';
import { useData } from '../app/data.ts';
import { useChanges } from '../app/live.ts';
import { Link } from '../app/router.tsx';
import { ActivityBadge } from '../kit/badge.tsx';
import { Notice } from '../kit/states.tsx';
import { GoalGraph } from './goal-graph.tsx';

function Branches({ tree, under }: { tree: Descendant[]; under: string }) {
  const children = tree.filter(({ parentId }) => parentId === under);
  if (children.length === 0) return null;
  return (
    <ul>
      {children.map(({ childId, conversationId, label, activity, doing, plan }) => {
        const below = tree.filter(({ parentId }) => parentId === childId);
        return (
          <li key={childId}>
            <div className="branch">
              <Link to={plan ? `/tasks/${childId}` : `/c/${conversationId}`} className="truncate">
                {plan ? `Goal: ${label}` : label}
              </Link>
              <code className="truncate muted">{doing}</code>
              <ActivityBadge activity={activity} />
            </div>
            {plan ? <GoalGraph plan={plan} steps={below} /> : <Branches tree={tree} under={childId} />}
            {plan && below.map((step) => <Branches key={step.childId} tree={tree} under={step.childId} />)}
          </li>
        );
      })}
    </ul>
  );
}

/** A task's sub-agents and goals, live. With no `conversationId`, any change at all has it look again. */
export function TaskTree({ taskId, conversationId }: { taskId: string; conversationId?: string }) {
  const { data: tree = [], error, reload } = useData('GET /tasks/:id/tree', { params: { id: taskId } });
  useChanges(reload, conversationId);
  if (error) return <Notice tone="danger">{error}</Notice>;

  const below = tree.filter(({ parentId }) => parentId === taskId);
  const plan = tree.find(({ childId }) => childId === taskId)?.plan;
  if (!plan && below.length === 0) return null;
  return (
    <section className="tree" aria-label="Sub-agents" aria-live="off">
      {plan ? <GoalGraph plan={plan} steps={below} /> : <Branches tree={tree} under={taskId} />}
    </section>
  );
}
