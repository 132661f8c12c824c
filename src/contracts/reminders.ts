import { z } from 'zod';

/** A `text` is sent as it is, a `task` is run, and the `heartbeat` is the one that HEARTBEAT.md makes. */
export const ReminderKind = z.enum(['text', 'task', 'heartbeat']);
export type ReminderKind = z.infer<typeof ReminderKind>;

export const ReminderState = z.enum(['scheduled', 'paused', 'completed', 'cancelled', 'failed']);
export type ReminderState = z.infer<typeof ReminderState>;

/** docs/reminders.md says what each means. */
export const RunState = z.enum([
  'waiting',
  'running',
  'sent',
  'done',
  'silent',
  'stopped',
  'retrying',
  'dead',
  'failed',
  'missed',
  'skipped',
]);
export type RunState = z.infer<typeof RunState>;

export const Weekday = z.enum(['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat']);
export type Weekday = z.infer<typeof Weekday>;

export const ReminderText = z.string().trim().min(1).max(4000);
export const DelaySecs = z.number().min(0);

/** When a reminder is to run, as people and models say it. */
export const When = z.object({
  kind: z.enum(['once', 'interval', 'cron']),
  delaySecs: DelaySecs.optional(),
  date: z.string().max(100).optional(),
  time: z.string().max(100).optional(),
  everyMinutes: z.number().optional(),
  everyHours: z.number().optional(),
  weekdays: z.array(Weekday).optional(),
  cron: z.string().max(500).optional(),
  timezone: z.string().max(100).optional(),
});
export type When = z.infer<typeof When>;

/** The same once it is checked. A cron line is read in the reminder's zone. */
export type Timing =
  { kind: 'once'; at: string } | { kind: 'interval'; everySecs: number; from: string } | { kind: 'cron'; cron: string };

export const ReminderAction = z.enum(['pause', 'resume', 'cancel', 'run', 'retry', 'dismiss']);
export type ReminderAction = z.infer<typeof ReminderAction>;
