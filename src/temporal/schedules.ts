import {
  type CalendarSpec,
  type Client,
  DAYS_OF_WEEK,
  MONTHS,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from '@temporalio/client';
import { WORKFLOW_TASK_TIMEOUT } from '../contracts/workflows.ts';

/** Each part must match. One that is left out always does, except `second`, which is then 0. */
export interface CalendarEntry {
  year?: number;
  /** January is 1. */
  months: number[];
  days?: number[];
  /** Sunday is 0. */
  weekdays?: number[];
  hours: number[];
  minutes: number[];
  second?: number;
}

/** With `jitterMs`, each start is late by a random time, up to that and never past the next. */
export type SchedulePlan = { startAt: Date; jitterMs?: number } & (
  | { everyMs: number }
  | { calendar: CalendarEntry[]; zone?: string }
);

export type InTime = <Result>(request: () => Promise<Result>) => Promise<Result>;

function toCalendar({ year, months, days, weekdays, hours, minutes, second = 0 }: CalendarEntry): CalendarSpec {
  return {
    year: year ?? '*',
    month: MONTHS.filter((_, index) => months.includes(index + 1)),
    dayOfMonth: days ?? '*',
    dayOfWeek: DAYS_OF_WEEK.filter((_, index) => weekdays?.includes(index) ?? true),
    hour: hours,
    minute: minutes,
    second,
  };
}

function toSpec(plan: SchedulePlan): ScheduleSpec {
  const { startAt, jitterMs: jitter } = plan;
  return 'everyMs' in plan
    ? { startAt, jitter, intervals: [{ every: plan.everyMs, offset: startAt.getTime() % plan.everyMs }] }
    : { startAt, jitter, calendars: plan.calendar.map(toCalendar), timezone: plan.zone };
}

/** What starts reminders' workflows. Every method is safe to repeat. */
export function connectSchedules(client: Client, taskQueue: string, inTime: InTime) {
  // Installs that share a namespace must not take each other's schedules for leftovers.
  const prefix = `${taskQueue}/reminder/`;
  const staticSummary = "Sends a reminder's text, or queues its task";

  return {
    /** `note` comes back from `notes`. */
    async put(reminderId: string, plan: SchedulePlan, note: string): Promise<void> {
      const scheduleId = prefix + reminderId;
      const start = { workflowId: `reminder/${reminderId}`, taskQueue, args: [{ reminderId }], staticSummary };
      const schedule = {
        spec: toSpec(plan),
        action: {
          type: 'startWorkflow',
          workflowType: 'reminder',
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
          ...start,
        },
        // What was missed for longer is the sweeper's to catch up on, which works even if Temporal has lost it.
        policies: { overlap: 'BUFFER_ONE', catchupWindow: '1 minute' },
        state: { note, paused: false },
      } as const;
      try {
        await inTime(() => client.schedule.create({ scheduleId, ...schedule }));
      } catch (error) {
        if (!(error instanceof ScheduleAlreadyRunning)) throw error;
        await inTime(() => client.schedule.getHandle(scheduleId).update(() => schedule));
      }
    },

    async remove(reminderId: string): Promise<void> {
      await inTime(() => client.schedule.getHandle(prefix + reminderId).delete()).catch((error: unknown) => {
        if (!(error instanceof ScheduleNotFoundError)) throw error;
      });
    },

    /** The note of each schedule, by reminder. The list lags a little behind changes. */
    async notes(): Promise<Map<string, string | undefined>> {
      const all = await inTime(() => Array.fromAsync(client.schedule.list()));
      const ours = all.filter(({ scheduleId }) => scheduleId.startsWith(prefix));
      return new Map(ours.map(({ scheduleId, state }) => [scheduleId.slice(prefix.length), state.note]));
    },

    /** Starts the reminder's workflow apart from its schedule: at `at`, or now if that has passed. */
    async startAt(reminderId: string, at: Date): Promise<void> {
      await inTime(() =>
        client.workflow.start('reminder', {
          // The id that the schedule would give it.
          workflowId: `reminder/${reminderId}-${at.toISOString().replace('.000', '')}`,
          taskQueue,
          args: [{ reminderId }],
          staticSummary,
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
          startDelay: Math.max(0, at.getTime() - Date.now()),
          workflowIdConflictPolicy: 'USE_EXISTING',
        }),
      );
    },
  };
}

export type Schedules = ReturnType<typeof connectSchedules>;
