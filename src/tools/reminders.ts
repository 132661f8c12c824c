import { z } from 'zod';
import { assureMay } from '../access/may.ts';
import { hostsFetchedBy } from '../access/permissions/fetched.ts';
import { otherWriters } from '../access/rights.ts';
import type { ReminderSettings } from '../config/sections/reminder.ts';
import { Problem } from '../contracts/problem.ts';
import { CheckCommand, DelaySecs, ReminderState, ReminderText, TriggerName, Weekday } from '../contracts/reminders.ts';
import { actOnReminder, reschedule } from '../reminders/actions.ts';
import { makerOf, reminderBehind } from '../reminders/lineage.ts';
import { actionOf, createReminder, type Draft } from '../reminders/manage.ts';
import {
  deadLettersIn,
  deadRunOf,
  findReminder,
  goesOn,
  latestRuns,
  type Reminder,
  remindersIn,
  revise,
  tellsOfEvents,
} from '../reminders/rows.ts';
import { setZone, zoneOf } from '../reminders/users-zone.ts';
import { ZoneUnknown } from '../reminders/when.ts';
import { describeMoment, describeNext, describeTiming, titleOf } from '../reminders/wording.ts';
import { readZone } from '../reminders/zone.ts';
import type { Store } from '../store/store.ts';
import { type LockedChat, markOutsideContent } from '../tasks/index.ts';
import { plain } from '../text/markdown.ts';
import { executeCommand } from './shell.ts';
import { defineTool, type Family, failure, type Settled, type ToolContext } from './tool.ts';

const SHOWN_RUNS = 3;
const ASK_FOR_ZONE =
  "Not scheduled: the user's time zone is not known. Ask them for it or for their city, without guessing. Save it with reminder_timezone, and schedule again.";
const CHECK_WOULD_ASK =
  "Not scheduled: nobody is there to approve a check, and this chat's profile or rules do not let that command run without asking.";
const NOT_THEIR_WORD =
  "Not saved: this task is not one person's own request. Each sets their zone with /timezone. For one reminder, pass timezone.";

const ById = z.object({ reminder_id: z.uuid() });
const Delayed = ById.extend({ delay_secs: DelaySecs.optional() });
const Limit = z.int().min(1).max(100).default(20);
const SHARED = { effect: 'idempotent', topLevel: true } as const;

export function describe(reminder: Reminder, shownRuns = SHOWN_RUNS): string {
  const { id, kind, state } = reminder;
  const what = `${kind === 'wake' ? 'only for wait,' : kind} ${JSON.stringify(titleOf(reminder, 300))}`;
  return `Reminder ${id} is ${state}: ${what}, ${describeTiming(reminder)}. ${describeNext(reminder, shownRuns)}`.trim();
}

/** `before` is the state that Undo puts it back in. */
export function changed(reminder: Reminder, verb: string, before: ReminderState): Settled {
  const what = [reminder.text || reminder.name, reminder.source?.kind === 'check' && reminder.source.command];
  const summary = plain(
    `I ${verb} a reminder that runs ${describeTiming(reminder)}: ${what.filter(Boolean).join('\n')}`,
  );
  return { ok: true, text: describe(reminder), undo: { summary, token: `${before} ${reminder.id}` } };
}

export async function undo(token: string, chat: LockedChat): Promise<void> {
  const [before, id = ''] = token.split(' ');
  const reminder = await findReminder(chat, id);
  if (!reminder || reminder.state === 'completed') return;
  if (before === 'cancelled') await actOnReminder(chat, reminder, 'cancel');
  else if (before === 'scheduled') await reschedule(chat, reminder);
  else await revise(chat, reminder, { state: ReminderState.parse(before), nextAt: null });
}

async function reminderIn(store: Store, chatId: string, id: string): Promise<Reminder> {
  const reminder = await findReminder(store, id);
  if (reminder?.chatId !== chatId)
    throw new Problem('This chat has no reminder with that id. Find it with reminder_list.');
  return reminder;
}

/** `addsRuns` marks what scheduled work must not do, as two reminders could keep each other going. */
export async function reminderToChange(store: Store, { call, rights }: ToolContext, id: string, addsRuns: boolean) {
  const reminder = await reminderIn(store, call.chatId, id);
  for (const id of await otherWriters(store, call.taskId, call.personId))
    assureMay({ id, role: rights.role }, 'manage', reminder);
  if (addsRuns && (await reminderBehind(store, call)))
    throw new Problem('Only the user can ask for that, not a scheduled task.');
  return reminder;
}

const schedule = (settings: () => ReminderSettings) =>
  defineTool({
    ...SHARED,
    name: 'reminder_schedule',
    look: { icon: 'clock', verb: 'Schedule', noun: 'reminder' },
    description:
      'Schedule a text to send as it is, or a task to run. once: delay_secs, or time and date. interval: every_*. cron: time and weekdays, or cron. A task can say to tell only of news. Tell the user the next runs.',
    alone: true,
    input: z
      .object({
        kind: z.enum(['once', 'interval', 'cron']),
        text: z.string().optional(),
        task: z.string().optional(),
        delay_secs: z.number().optional(),
        date: z.string().optional().describe('YYYY-MM-DD'),
        time: z.string().optional().describe('HH:MM'),
        every_minutes: z.number().optional(),
        every_hours: z.number().optional(),
        weekdays: z.array(Weekday).optional(),
        cron: z.string().optional(),
        timezone: z.string().optional().describe('IANA or UTC+3, for this reminder alone, if the user said it'),
        catch_up: z.boolean().optional().describe('false: skip runs missed in downtime'),
        check: z
          .string()
          .optional()
          .describe('A shell command that exits 0. Text or task follow only if its output changes'),
        name: z.string().optional().describe('Of a check, for wait'),
      })
      .refine(({ text, task, check, name }) => (text ? !task : task || (check && name)), 'Give either text or task.')
      .refine(({ check }) => !check || CheckCommand.safeParse(check).success, 'A check has 1 to 4,000 characters.')
      .refine(
        ({ name }) => !name || TriggerName.safeParse(name).success,
        'A name has up to 64 letters, digits and dashes.',
      )
      .refine(({ text, task }) => ReminderText.safeParse(text || task || '.').success, 'Use 1 to 4,000 characters.')
      .refine(({ delay_secs = 0 }) => delay_secs >= 0, 'A negative delay is in the past.'),
    subject: ({ text, task, name }) => text || task || name || '',
    touches: ({ check }) => (check ? { commands: [check] } : {}),
    reaches: ({ check }) => hostsFetchedBy(check ?? ''),
    async run({ text, task, check, name, catch_up, delay_secs, every_minutes, every_hours, ...rest }, context) {
      const { call, isAllowed } = context;
      if (check && !isAllowed(executeCommand, { command: check })) return failure(CHECK_WOULD_ASK);
      const when = { ...rest, delaySecs: delay_secs, everyMinutes: every_minutes, everyHours: every_hours };
      const draft: Draft = { ...actionOf({ text, task }), when, catchUp: catch_up, check, name: name?.trim() };
      return async (chat) => {
        try {
          const { reminder, isNew } = await createReminder(chat, await makerOf(chat, call, draft), draft, settings());
          return isNew ? changed(reminder, 'scheduled', 'cancelled') : `That exists already. ${describe(reminder)}`;
        } catch (error) {
          if (error instanceof ZoneUnknown) return failure(ASK_FOR_ZONE);
          throw error;
        }
      };
    },
    undo,
  });

const list = defineTool({
  ...SHARED,
  name: 'reminder_list',
  description: "List this chat's reminders, with their ids and next runs.",
  input: z.object({ statuses: z.array(ReminderState).min(1).default(['scheduled', 'paused', 'failed']), limit: Limit }),
  async run({ statuses, limit }, { call, tasks }) {
    const reminders = await remindersIn(tasks, call.chatId, statuses, { limit: limit + 1 });
    const lines = reminders.map((reminder, index) => (index < limit ? describe(reminder, 1) : 'There are more.'));
    return async (chat) => {
      if (reminders.some(({ quotesEvent }) => quotesEvent)) await markOutsideContent(chat, call.conversationId);
      return lines.join('\n') || 'There are none.';
    };
  },
});

const history = defineTool({
  ...SHARED,
  name: 'reminder_history',
  description: "Show a reminder's latest runs and what came of each.",
  input: ById.extend({ limit: Limit }),
  async run({ reminder_id, limit }, { call, tasks }) {
    const reminder = await reminderIn(tasks, call.chatId, reminder_id);
    const runs = await latestRuns(tasks, reminder.id, limit);
    const lines = runs.map(({ dueAt, late, state, outcome }) =>
      [
        describeMoment(dueAt, reminder.zone),
        state,
        late && 'late',
        outcome && titleOf({ kind: 'text', text: outcome }, 300),
      ]
        .filter(Boolean)
        .join(' · '),
    );
    return async (chat) => {
      if (tellsOfEvents(reminder)) await markOutsideContent(chat, call.conversationId);
      return [describe(reminder, 1), lines.join('\n') || 'It has not run yet.'].join('\n');
    };
  },
});

function changing(action: 'cancel' | 'pause' | 'resume', verb: string, description: string) {
  const input: z.ZodType<z.output<typeof Delayed>> = action === 'resume' ? Delayed : ById;
  return defineTool({
    ...SHARED,
    name: `reminder_${action}`,
    description,
    input,
    run:
      async ({ reminder_id, delay_secs }, context) =>
      async (chat: LockedChat) => {
        const before = await reminderToChange(chat, context, reminder_id, action === 'resume');
        const after = await actOnReminder(chat, before, action, delay_secs);
        // Undo must not run again a single reminder that has had its run.
        const hadMore = before.state === 'paused' || goesOn(before);
        return after !== before && hadMore ? changed(after, verb, before.state) : describe(after);
      },
    undo,
  });
}

const retry = defineTool({
  ...SHARED,
  name: 'reminder_retry',
  description:
    "Let a reminder's failed run go on from where it stopped. If none has failed, run the reminder now, once.",
  input: Delayed,
  run:
    async ({ reminder_id, delay_secs }, context) =>
    async (chat: LockedChat) => {
      await actOnReminder(chat, await reminderToChange(chat, context, reminder_id, true), 'retry', delay_secs);
      return `It runs ${delay_secs ? 'after that delay' : 'now'}; a task starts once this one has ended.`;
    },
});

const reruns = defineTool({
  ...SHARED,
  name: 'task_reruns',
  description:
    "List this chat's dead letters, the scheduled runs that failed and await a decision; or retry or cancel one.",
  input: z.object({ action: z.enum(['list', 'retry', 'cancel']).default('list'), reminder_id: z.uuid().optional() }),
  run:
    async ({ action, reminder_id }, context) =>
    async (chat: LockedChat) => {
      if (action === 'list') return listDeadLetters(chat, context.call.chatId);
      if (!reminder_id) return failure(`Give the reminder_id whose run to ${action}.`);

      const reminder = await reminderToChange(chat, context, reminder_id, true);
      if (!(await deadRunOf(chat, reminder.id))) return failure('That reminder has no dead letter.');
      await actOnReminder(chat, reminder, action === 'retry' ? 'retry' : 'dismiss');
      return action === 'retry' ? 'It goes on once this task has ended.' : 'That run is cancelled.';
    },
});

async function listDeadLetters(store: Store, chatId: string): Promise<string> {
  const runs = await deadLettersIn(store, chatId);
  const lines = runs.map(
    (run) =>
      `Reminder ${run.reminderId}, ${JSON.stringify(titleOf(run))}, due ${describeMoment(run.dueAt, run.zone)}: ${run.outcome}`,
  );
  return lines.join('\n') || 'There are none.';
}

const timezone = defineTool({
  ...SHARED,
  name: 'reminder_timezone',
  description: "Save the user's own time zone, when they say it. Reminders that exist keep theirs.",
  input: z.object({ timezone: z.string().max(100).describe('IANA or UTC+3') }),
  run:
    async (args, { call }) =>
    async (chat: LockedChat) => {
      const hasOtherWriters = (await otherWriters(chat, call.taskId, call.personId)).length > 0;
      if (hasOtherWriters || (await reminderBehind(chat, call))) throw new Problem(NOT_THEIR_WORD);
      const [before, zone] = [await zoneOf(chat, call.personId), readZone(args.timezone)];
      await setZone(chat, call.personId, zone);
      const summary = plain(`I set your time zone to ${zone}.`);
      return {
        ok: true,
        text: `It is now ${describeMoment(new Date(), zone)} in ${zone}.`,
        undo: { summary, token: `${call.personId} ${before ?? ''}` },
      };
    },
  async undo(token, chat) {
    const [personId = '', before] = token.split(' ');
    await setZone(chat, personId, before || null);
  },
});

export function reminderFamily(settings: () => ReminderSettings): Family {
  return {
    name: 'Reminders',
    range: 'holdfast',
    core: [schedule(settings)],
    rest: [
      list,
      history,
      changing('cancel', 'cancelled', 'End a reminder for good. To change one, cancel it and schedule another.'),
      changing('pause', 'paused', 'Hold a reminder until it is resumed.'),
      changing(
        'resume',
        'resumed',
        'Let a reminder go on. With delay_secs it holds off for that long first, paused or not.',
      ),
      retry,
      reruns,
      timezone,
    ],
  };
}
