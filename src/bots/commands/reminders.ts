import { z } from 'zod';
import { plain } from '../../client/markdown.ts';
import type { Button } from '../../contracts/channel.ts';
import { ReminderAction } from '../../contracts/reminders.ts';
import type { Outgoing } from '../../contracts/tasks.ts';
import type { Db } from '../../store/database.ts';
import { ACTIONS, checkMayChange } from '../../tasks/reminders/manage.ts';
import { messageOfProblem } from '../../tasks/reminders/presses.ts';
import { findReminder, isActive, type Reminder, RUN_STATE, runsOf } from '../../tasks/reminders/rows.ts';
import { setZone, zoneOf } from '../../tasks/reminders/users-zone.ts';
import { describeMoment, describeNext, describeTiming, titleOf } from '../../tasks/reminders/wording.ts';
import { readZone } from '../../tasks/reminders/zone.ts';
import type { Command, CommandContext } from './command.ts';

const PAGE = 10;
const SHOWN_RUNS = 5;
const Choice = z.tuple([z.uuid(), ReminderAction.optional()]);

function summarise(reminder: Reminder, shownSlots: number): string {
  const state =
    reminder.state === 'scheduled' ? describeNext(reminder, shownSlots) || 'Under way.' : `It is ${reminder.state}.`;
  return plain(`Runs ${describeTiming(reminder)}. ${state}`);
}

async function list(db: Db, chatId: string, from: number): Promise<Outgoing> {
  const found = await db
    .selectFrom('reminders')
    .selectAll()
    .where('chatId', '=', chatId)
    .where('state', 'in', ['scheduled', 'paused', 'failed'])
    .orderBy('nextAt')
    .orderBy('createdAt')
    .offset(from)
    .limit(PAGE + 1)
    .execute();
  if (found.length === 0)
    return { text: 'There are no reminders here. Ask for one, such as "remind me at 18:00 to call home".' };

  const shown = found.slice(0, PAGE);
  const entries = shown.map((reminder) => `**${plain(titleOf(reminder))}**\n${summarise(reminder, 1)}`);
  const buttons = shown.map((reminder) => ({ label: titleOf(reminder, 30), data: `/reminders ${reminder.id}` }));
  if (found.length > PAGE) buttons.push({ label: 'More', data: `/reminders ${from + PAGE}` });
  return { text: entries.join('\n\n'), buttons };
}

async function show(db: Db, reminder: Reminder): Promise<Outgoing> {
  const runs = await runsOf(db, reminder.id)
    .select(['dueAt', 'late', RUN_STATE.as('state')])
    .limit(SHOWN_RUNS)
    .execute();
  const history = runs.map(
    ({ dueAt, late, state }) => `- ${describeMoment(dueAt, reminder.zone)}: ${state}${late ? ', late' : ''}`,
  );

  const offer = (label: string, action: ReminderAction): Button => ({
    label,
    data: `/reminders ${reminder.id} ${action}`,
  });
  const buttons = [
    reminder.nextAt && offer('Pause', 'pause'),
    reminder.state === 'paused' && offer('Resume', 'resume'),
    runs.some(({ state }) => state === 'dead' || state === 'retrying') && offer('Retry', 'retry'),
    reminder.state !== 'cancelled' && offer('Run now', 'run'),
    (isActive(reminder) || reminder.state === 'failed') && reminder.kind !== 'heartbeat' && offer('Cancel', 'cancel'),
  ];
  return {
    text: [`**${plain(titleOf(reminder, 500))}**\n${summarise(reminder, 3)}`, history.join('\n')]
      .filter(Boolean)
      .join('\n\n'),
    buttons: buttons.flatMap((button) => button || []),
  };
}

async function choose({ change, chat, person }: CommandContext, id: string, action?: ReminderAction) {
  const reminder = await findReminder(change.db, id);
  if (reminder?.chatId !== chat.id) return 'This chat has no such reminder.';
  if (!action) return show(change.db, reminder);

  checkMayChange(person, reminder);
  const after = await ACTIONS[action](change, reminder);
  if (action === 'run' || action === 'retry') return reminder.kind === 'text' ? undefined : 'It will run now.';
  return show(change.db, after);
}

export const reminders: Command = {
  name: 'reminders',
  description: 'List and manage reminders',
  takesArgument: true,
  async run(context, argument) {
    const choice = Choice.safeParse(argument.split(' ')).data;
    if (choice) return choose(context, choice[0], choice[1]).catch(messageOfProblem);
    if (!/^\d{0,6}$/.test(argument))
      return 'To set a reminder, ask for it in a message of its own. /reminders lists them.';
    return list(context.change.db, context.chat.id, Number(argument));
  },
};

export const timezone: Command = {
  name: 'timezone',
  description: 'Show or set your time zone',
  takesArgument: true,
  async run({ change: { db }, person }, argument) {
    const refusal =
      argument && (await Promise.try(() => setZone(db, person.id, readZone(argument))).catch(messageOfProblem));
    if (refusal) return plain(refusal);

    const zone = await zoneOf(db, person.id);
    if (!zone) return 'I do not know your time zone. Send it like this: /timezone Europe/Berlin';
    const now = `Your time zone is ${plain(zone)}, where it is ${describeMoment(new Date(), zone)}.`;
    return argument ? `${now} Reminders that exist keep their own.` : now;
  },
};
