// Another agent's scheduled jobs, as paused reminders.

import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../client/client.ts';
import { everyItem } from '../../client/pages.ts';
import type { ReminderSummary } from '../../contracts/api/reminders.ts';
import { messageOfProblem } from '../../contracts/problem.ts';
import { ReminderText, type When } from '../../contracts/reminders.ts';
import { onceAt, readWhen, whenOf } from '../../reminders/when.ts';
import { describeTiming } from '../../reminders/wording.ts';
import { readZone } from '../../reminders/zone.ts';
import { leave, type Plan, type Schedule } from './plan.ts';

/** A start that is nearer would have passed by the time that the user says yes. */
const LEAD_MS = 3_600_000;

export type Time = { cron: string } | { atMs: number } | { everyMs: number; fromMs?: number };

interface Job {
  name: string;
  text: string;
  time: Time;
  /** Unset, this machine's, as it was for the other agent. */
  zone?: string;
  /** What it had that a reminder has not, such as "its model". */
  loses: (string | false | null | undefined)[];
}

export const subjectOf = ({ name }: { name: string }) => `schedule "${name}"`;

const timedOf = (when: When) => readWhen(when, { zone: null, nowMs: Date.now() }, 0);

function whenFor(time: Time, zone: string): When {
  if ('cron' in time) return { kind: 'cron', cron: time.cron, timezone: zone };
  if ('atMs' in time) return onceAt(time.atMs, zone);

  const { everyMs, fromMs = Date.now() } = time;
  const rounds = Math.max(0, Math.ceil((Date.now() + LEAD_MS - fromMs) / everyMs));
  return { ...onceAt(fromMs + rounds * everyMs, zone), kind: 'interval', everyMinutes: everyMs / 60_000 };
}

export function planSchedule({ name, text, time, zone, loses }: Job): Partial<Plan> {
  const subject = subjectOf({ name });
  if (!ReminderText.safeParse(text).success)
    return leave(subject, 'Its text is empty, or longer than 4,000 characters. Make a skill of a long one.');
  try {
    const when = whenFor(time, readZone(zone || Intl.DateTimeFormat().resolvedOptions().timeZone));
    timedOf(when);
    const lost = loses.filter(Boolean);
    const notes = lost.length > 0 ? [`${subject}: It comes without ${lost.join(', ')}.`] : [];
    return { schedules: [{ name, text: text.trim(), when }], notes };
  } catch (error) {
    return leave(subject, messageOfProblem(error));
  }
}

export function describeSchedule(schedule: Schedule): string {
  const { kind, date, time } = schedule.when;
  const at = kind === 'once' ? `${date} ${time}, ` : '';
  return `${subjectOf(schedule)}, paused: ${at}${describeTiming(timedOf(schedule.when))}`;
}

/** They report to the owner's chat on a messenger, which a new home has not yet. */
export async function openReminders(client: Client) {
  const { ownChatId: chatId } = await client.call('GET /reminders/choices');
  const all = (show: 'current' | 'ended') =>
    Array.fromAsync(everyItem((before) => client.call('GET /reminders', { query: { show, before, limit: 200 } })));
  const known = [...(await all('current')), ...(await all('ended'))];

  const awaitsChat = ({ channel, state, lastRun }: ReminderSummary) =>
    chatId && channel === 'web' && state === 'paused' && !lastRun;

  return {
    hasChat: chatId !== undefined,

    /** False if it is here already, even cancelled. One that still waits in the web app moves to the chat. */
    async add({ text, when }: Schedule): Promise<boolean> {
      const asListed = JSON.parse(JSON.stringify(whenOf(timedOf(when))));
      const same = known.filter((it) => it.text === text && isDeepStrictEqual(it.when, asListed));
      if (!same.every(awaitsChat)) return false;
      await client.call('POST /reminders', { body: { kind: 'task', text, when, chatId, paused: true } });
      for (const { id } of same)
        await client.call('POST /reminders/:id/actions', { params: { id }, body: { action: 'cancel' } });
      return true;
    },
  };
}
