// What a deletion takes with it, in the same plain words on every surface.

import type { ConversationLosses, ShelfLosses } from '../contracts/losses.ts';
import { oneLine } from './markdown.ts';
import { count, named } from './wording.ts';

const NAME_CHARS = 60;

const quoted = (text: string) => `“${oneLine(text, NAME_CHARS)}”`;

function some(number: number, noun: string): string[] {
  return number > 0 ? [count(number, noun)] : [];
}

/** A sentence for each kind of thing. */
export function describeConversationLosses({ tasks, jobs, chat }: ConversationLosses): string[] {
  const work = [...some(tasks, 'task'), ...some(jobs, 'background job')];
  const stopped = work.length > 0 ? [`This stops ${work.join(' and ')}.`] : [];
  if (!chat) return [...stopped, "The chat's files and reminders stay."];

  const { reminders, rules, hasInstructions, records, passages, project } = chat;
  const belongings = [
    project ? "the commands' home and /tmp" : "its workspace's files",
    ...some(rules, 'pinned rule'),
    ...(hasInstructions ? ['its instructions'] : []),
    ...some(records, 'chat record'),
    ...some(passages, 'memory passage'),
  ];
  return [
    ...some(reminders.length, 'reminder').map((them) => `This deletes ${them}: ${named(reminders.map(quoted))}.`),
    ...stopped,
    `Deleted with it: ${belongings.join(', ')}.`,
    ...(project ? [`The project ${project} stays.`] : []),
  ];
}

export function describeShelfLosses({ goes, stays, isLink }: ShelfLosses): string[] {
  if (isLink) return ['Its folder is a link, and only the link goes.'];
  return [
    `This moves to trash/ in the home folder: ${named(goes)}.`,
    ...(stays.length > 0 ? [`This stays for the profile of that name: ${named(stays)}.`] : []),
  ];
}
