import { z } from 'zod';
import type * as Calendars from '../calendar/index.ts';
import { messageOf, Problem } from '../contracts/problem.ts';
import type { CallResult } from '../contracts/transcript.ts';
import { type Asker, accountsFor } from '../linked/access.ts';
import { findAccounts } from '../linked/accounts.ts';
import { maskerOfLogins } from '../linked/addresses.ts';
import type { Linked } from '../linked/index.ts';
import { zoneOf } from '../reminders/users-zone.ts';
import { readZone } from '../reminders/zone.ts';
import type { Store } from '../store/store.ts';
import { noteAccountRead } from '../tasks/index.ts';
import { asReadFromAccount } from './account-read.ts';
import { asOutsideData } from './outside.ts';
import { type Atomic, asFailure, defineTool, type Family, failure, type Tool, unknownOutcome } from './tool.ts';

type Zoned = { timezone?: string };
type Work<Args, Result> = (
  calendars: typeof Calendars,
  desk: Calendars.Desk,
  args: Args,
  callId: string,
) => Promise<Result>;

const PREVIEW_MS = 60_000;
const ATTEMPTS = 3;
const ASK_FOR_ZONE =
  "The user's time zone is not known. Ask them for it or for their city, without guessing. Save it with reminder_timezone, and call again.";

const load = () => import('../calendar/index.ts');

const timezone = z.string().optional().describe("Only if the times are not in the user's own zone");
const Days = z.object({
  from: z.string().optional().describe('YYYY-MM-DD; today if left out'),
  to: z.string().optional().describe('The last day; a week on if left out'),
  timezone,
});
const Clock = z.string().regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, 'Use HH:MM.');
const Start = z.string().describe('YYYY-MM-DDTHH:MM, or YYYY-MM-DD for all day');
const Fields = z.object({
  end: z.string().optional().describe('Like start; for whole days, the last one'),
  location: z.string().max(500).optional(),
  notes: z.string().max(4000).optional(),
  repeat: z.string().max(300).optional().describe('An RRULE, such as FREQ=WEEKLY;BYDAY=MO;UNTIL=20301231'),
  guests: z.array(z.email()).max(50).optional().describe('Mail addresses, all of them'),
  free: z.boolean().optional().describe('true: it does not block the time'),
  timezone,
});
const Target = z.object({
  id: z.string().describe('From calendar_list'),
  scope: z.enum(['one', 'series']).optional().describe('Needed if it repeats'),
});

async function deskFor(
  store: Store,
  linked: Linked,
  call: Asker,
  { timezone }: Zoned,
  signal: AbortSignal,
): Promise<Calendars.Desk> {
  const accounts = await accountsFor(store, call, 'calendar');
  const zoneName = timezone ? readZone(timezone) : await zoneOf(store, call.personId);
  if (!zoneName) throw new Problem(ASK_FOR_ZONE);
  const mail = await findAccounts(store, { personId: call.personId, kind: 'mail' });
  return {
    accounts,
    addresses: mail.map(({ details }) => details.address),
    zoneName,
    guardFor: linked.guardFor,
    signal,
  };
}

/** A refusal too may name what the calendars hold. */
async function afterReading({ accounts }: Calendars.Desk, outcome: Promise<string | CallResult>): Promise<Atomic> {
  const found = await outcome.catch(asFailure);
  const result = typeof found === 'string' ? { ok: true, text: found } : found;
  return asReadFromAccount({ ...result, text: maskerOfLogins(...accounts)(result.text) });
}

function reading<Args extends Zoned>(linked: Linked, read: Work<Args, string>) {
  return {
    effect: 'read',
    async run(args, { tasks, call, signal }) {
      const desk = await deskFor(tasks, linked, call, args, signal);
      return afterReading(desk, read(await load(), desk, args, call.id).then(asOutsideData));
    },
  } satisfies Partial<Tool<z.ZodType<Args>>>;
}

/** Each attempt plans anew, and so finds out what came of a write that went unanswered, as does a run after a crash. */
async function carryOut(plan: () => Promise<Calendars.Plan>, isRerun = false): Promise<string | CallResult> {
  const { Unanswered } = await load();
  let doubt = isRerun && 'Holdfast restarted during this call.';
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    try {
      const { words, carryOut } = await plan();
      const isDone = await carryOut?.().catch((error: unknown) => {
        if (!(error instanceof Unanswered)) throw error;
        doubt = error.message;
        return false;
      });
      if (isDone !== false)
        return `${carryOut || doubt ? 'Done.' : 'Nothing was left to do.'}\n${asOutsideData(words)}`;
    } catch (error) {
      if (!doubt || !(error instanceof Problem)) throw error;
      doubt = error.message;
    }
  }
  if (doubt) return unknownOutcome(`Outcome unknown: ${doubt} Look with calendar_list before you try again.`);
  return failure('Nothing was done, as the server says each time that the entry has just changed.');
}

function writing<Args extends Zoned>(linked: Linked, plan: Work<Args, Calendars.Plan>) {
  return {
    effect: 'idempotent',
    asks: true,
    alone: true,
    async preview(args, chat, call) {
      const desk = await deskFor(chat, linked, call, args, AbortSignal.timeout(PREVIEW_MS));
      const look = async (): Promise<string | CallResult> => {
        try {
          const { words, carryOut } = await plan(await load(), desk, args, call.id);
          return carryOut ? words : failure(words);
        } catch (error) {
          return failure(desk.signal.aborted ? "The calendar's server took too long." : messageOf(error));
        }
      };
      const seen = chat.outside('calendar', look);
      if (typeof seen !== 'string') await noteAccountRead(chat);
      return seen;
    },
    async run(args, { tasks, call, signal }) {
      const desk = await deskFor(tasks, linked, call, args, signal);
      const calendars = await load();
      return afterReading(
        desk,
        carryOut(() => plan(calendars, desk, args, call.id), call.isRerun),
      );
    },
  } satisfies Partial<Tool<z.ZodType<Args>>>;
}

const List = Days.extend({
  query: z.string().max(200).optional().describe('Words that an entry must have'),
  calendar: z.string().optional().describe('Only this one'),
});
const Free = Days.extend({
  minutes: z.int().min(1).max(1440).default(30),
  earliest: Clock.default('09:00'),
  latest: Clock.default('18:00'),
});
const Create = z.object({
  title: z.string().trim().min(1).max(200),
  start: Start,
  ...Fields.shape,
  calendar: z.string().optional().describe('Needed if the user has several'),
});
const Update = Target.extend({
  title: z.string().trim().max(200).optional(),
  start: Start.optional(),
  ...Fields.shape,
}).refine(
  ({ title, start, end, repeat, location, notes, guests, free }) =>
    title || start || end || repeat || (location ?? notes ?? guests ?? free) !== undefined,
  'Give something to change.',
);
const Delete = Target.extend({ timezone });

export function calendarFamily(linked: Linked): Family {
  const tools = [
    defineTool({
      name: 'calendar_list',
      look: { icon: 'clock', verb: 'Read the calendar', noun: 'calendar look-up' },
      description:
        "List the events in the user's calendars, with their ids. Three or fewer come with their whole notes.",
      input: List,
      subject: ({ from, to, query }) => [query, from, to && `to ${to}`].filter(Boolean).join(' '),
      ...reading<z.output<typeof List>>(linked, ({ listEntries }, desk, args) => listEntries(desk, args)),
    }),
    defineTool({
      name: 'calendar_free',
      look: { icon: 'clock', verb: 'Find free time', noun: 'calendar look-up' },
      description: "Find the user's free time across all their calendars, each day between earliest and latest.",
      input: Free,
      ...reading<z.output<typeof Free>>(linked, ({ findFreeTime }, desk, args) => findFreeTime(desk, args)),
    }),
    defineTool({
      name: 'calendar_create',
      look: { icon: 'clock', verb: 'Add to the calendar', noun: 'calendar change', sends: true },
      description: "Add an event to the user's calendar. With no end it lasts an hour, or a day.",
      input: Create,
      subject: ({ title, start }) => `${title}, ${start}`,
      ...writing<z.output<typeof Create>>(linked, ({ planCreation }, desk, args, id) => planCreation(desk, args, id)),
    }),
    defineTool({
      name: 'calendar_update',
      look: { icon: 'clock', verb: 'Change a calendar entry', noun: 'calendar change', sends: true },
      description:
        "Change a calendar event. Give only what changes; an empty location, notes or guests removes them. For a series, start is this instance's new time, and the others move alike.",
      input: Update,
      subject: ({ title, start }) => [title, start].filter(Boolean).join(', '),
      ...writing<z.output<typeof Update>>(linked, ({ planUpdate }, desk, args, id) => planUpdate(desk, args, id)),
    }),
    defineTool({
      name: 'calendar_delete',
      look: { icon: 'clock', verb: 'Delete a calendar entry', noun: 'calendar change', sends: true },
      description: 'Delete a calendar event. To end a series and keep its past, give it a repeat with UNTIL instead.',
      input: Delete,
      ...writing<z.output<typeof Delete>>(linked, ({ planDeletion }, desk, args, id) => planDeletion(desk, args, id)),
    }),
  ];
  const available = () => linked.has('calendar');
  const turnedOnBy = "a calendar on the web app's Account page, where each person adds their own";
  return { name: 'Calendar', rest: tools.map((tool) => ({ ...tool, bringsOutside: true, available, turnedOnBy })) };
}
