import type { ReactNode } from 'react';
import type { Activity } from '../../contracts/tasks.ts';
import { Spinner } from './icon.tsx';

export type Tone = 'neutral' | 'accent' | 'ok' | 'warn' | 'danger' | 'info';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

export const ACTIVITIES: Record<Activity, { label: string; tone: Tone }> = {
  queued: { label: 'Queued', tone: 'info' },
  running: { label: 'Running', tone: 'accent' },
  waiting: { label: 'Waiting', tone: 'warn' },
  done: { label: 'Done', tone: 'ok' },
  failed: { label: 'Failed', tone: 'danger' },
  stopped: { label: 'Stopped', tone: 'neutral' },
};

export function ActivityBadge({ activity }: { activity: Activity }) {
  const { label, tone } = ACTIVITIES[activity];
  return (
    <Badge tone={tone}>
      {activity === 'running' && <Spinner />}
      {label}
    </Badge>
  );
}
