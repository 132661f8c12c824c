// Tasks as `holdfast tasks` prints them.

import type { TaskSummary } from '../../contracts/api/work.ts';
import type { Descendant } from '../../contracts/delegation.ts';
import type { Event } from '../../contracts/events.ts';
import { describeDeeds } from '../../text/deeds.ts';
import { oneLine } from '../../text/markdown.ts';
import { count, describeCall, describeGoal, describeSpending, duration, signed } from '../../text/wording.ts';
import { shortId } from '../terminal/sessions.ts';
import { localTime, table } from '../terminal-text.ts';

export function taskTable(tasks: TaskSummary[], columns?: number): string {
  const rows = tasks.map(({ id, activity, createdAt, channel, person, request }) => [
    shortId(id),
    activity,
    localTime(createdAt).slice(0, 16),
    channel,
    oneLine(person.name, 20),
    oneLine(request || 'A file', 50),
  ]);
  return table([['ID', 'STATE', 'CREATED', 'CHANNEL', 'PERSON', 'REQUEST'], ...rows], columns);
}

export function taskReport(task: TaskSummary, events: Event[], tree: Descendant[], serviceUrl: string): string {
  const facts = [
    ['Task', task.id],
    ['Parent', task.parentId ?? ''],
    ['Fork of', task.fork ? `${task.fork.taskId}, at step ${task.fork.step}` : ''],
    ['State', task.dismissed ? `${task.activity}, dismissed` : task.activity],
    ['Cause', task.cause ?? ''],
    ...task.waits.map(({ text, until }) => ['Waits', until ? `Until ${localTime(until)}.` : oneLine(text, 300)]),
    ['Person', `${oneLine(task.person.name)} (${task.person.id})`],
    ['Chat', `${task.channel} (${task.chatId})`],
    ['Created', localTime(task.createdAt)],
    ['Work', task.goal ? describeGoal(task.goal) : `${count(task.steps, 'step')} in ${duration(task.workMs)}`],
    ['Spent', describeSpending(task.spending)],
    ...describeDeeds(events.findLast((event) => event.type === 'task_closed')?.deeds).map((line) => ['Record', line]),
    ['Temporal', task.temporalPath ? serviceUrl + task.temporalPath : ''],
    ...tree.filter(({ parentId }) => parentId === task.id).map((child) => ['Child', childLine(child)]),
  ];
  const story = events.map((event) => [localTime(event.at), oneLine(lineOf(event))]);
  return [facts, story].map((rows) => table(rows.filter(([, text]) => text))).join('\n\n');
}

const childLine = ({ childId, activity, label }: Descendant) => `${childId} (${activity}) ${oneLine(label, 60)}`;

/** The outline only. An export has every event. */
function lineOf(event: Event): string {
  if (event.type === 'input') return `${event.author}: ${event.text}`;
  if (event.type === 'message') return `Holdfast: ${signed(event)}`;
  if (event.type === 'call_started') return `> ${describeCall(event)}`;
  if (event.type === 'call_finished' && !event.ok) return event.halt ? event.output : `Call failed: ${event.output}`;
  if (event.type === 'retrying' || event.type === 'delivery_failed') return event.cause;
  return event.type === 'task_closed' ? `Closed as ${event.state}.` : '';
}
