import { useState } from 'react';
import type { Todo } from '../../../contracts/tasks.ts';
import { Icon, type IconName } from '../../kit/icon.tsx';
import { Fold } from './fold.tsx';

const STATUSES: Record<Todo['status'], { icon: IconName; label: string }> = {
  pending: { icon: 'circle', label: 'To do' },
  in_progress: { icon: 'chevron-right', label: 'In progress' },
  blocked_on_user: { icon: 'pause', label: 'Needs you' },
  completed: { icon: 'check', label: 'Done' },
  cancelled: { icon: 'close', label: 'Dropped' },
};

/** The open task's plan. */
export function Todos({ todos }: { todos: Todo[] }) {
  const [open, setOpen] = useState(false);
  if (todos.length === 0) return null;
  const left = todos.filter(({ status }) => status !== 'completed' && status !== 'cancelled');
  const current = left.find(({ status }) => status !== 'pending') ?? left[0];

  return (
    <section className="tray" aria-label="Todo list">
      <Fold open={open} onToggle={setOpen}>
        <Icon name="tasks" />
        <strong>
          {todos.length - left.length} of {todos.length} done
        </strong>
        <span className="grow truncate">{!open && current?.description}</span>
      </Fold>
      {open && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <ol className="todos" tabIndex={0}>
          {todos.map(({ description, status }, index) => (
            <li key={index} data-status={status}>
              <Icon name={STATUSES[status].icon} />
              <span className="visually-hidden">{STATUSES[status].label}: </span>
              {description}
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}
