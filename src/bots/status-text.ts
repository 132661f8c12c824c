import { stripVTControlCharacters } from 'node:util';
import { code, codeBlock, plain, shorten } from '../client/markdown.ts';
import { type CallProgress, type Progress, tallyOf } from '../client/progress.ts';
import { checklist, describeCall, describeRetry, duration } from '../client/wording.ts';
import { describeTree } from './status-tree.ts';

const SHOWN_CALLS = 3;
const SHOWN_TODOS = 10;
const OUTPUT_LINES = 4;

function lastLines(output: string, lines: number): string {
  const all = stripVTControlCharacters(output)
    .split(/[\r\n]+/)
    .filter((line) => line.trim());
  return all
    .slice(-lines)
    .map((line) => shorten(line, 100))
    .join('\n');
}

function describeRunning(call: CallProgress): string {
  const output = lastLines(call.output, OUTPUT_LINES);
  const line = `▶ ${code(describeCall(call), 200)}`;
  return output ? `${line}\n${codeBlock(output)}` : line;
}

export function isWaiting({ running, children, paused }: Progress): boolean {
  const isAtWork =
    running.some((call) => !call.waiting) || children.some(({ activity, plan }) => activity === 'running' && !plan);
  return paused || (!isAtWork && (running.length > 0 || children.some(({ activity }) => activity === 'waiting')));
}

/** A long list is shown from just before its first open item. */
function describeTodos(todos: Progress['todos']): string {
  const firstOpen = todos.findIndex(({ status }) => status !== 'completed' && status !== 'cancelled');
  const from = Math.max(0, Math.min(firstOpen < 0 ? todos.length : firstOpen - 2, todos.length - SHOWN_TODOS));
  const shown = todos
    .slice(from, from + SHOWN_TODOS)
    .map((todo) => ({ ...todo, description: shorten(todo.description, 80) }));
  const rest = todos.length - shown.length;
  return plain(checklist(shown) + (rest > 0 ? `\n… and ${rest} more` : ''));
}

export function statusHeading(progress: Progress, nowMs: number): string {
  const state = isWaiting(progress) ? ['⏸ **Waiting**'] : ['⏳ **Working**', duration(nowMs - progress.openedAtMs)];
  return [...state, ...tallyOf(progress)].join(' · ');
}

/** Everything under the heading of a running task's status message. */
export function statusBody(
  { narration, todos, running, children, lastFailure, retrying }: Progress,
  nowMs: number,
): string {
  const more = running.length - SHOWN_CALLS;
  return [
    describeTodos(todos),
    plain(shorten(narration.replace(/\s+/g, ' ').trim(), 200)),
    lastFailure && `✗ ${code(describeCall(lastFailure))} ${plain(lastLines(lastFailure.output, 2).replace('\n', ' '))}`,
    ...running.slice(0, SHOWN_CALLS).map(describeRunning),
    more > 0 && `and ${more} more`,
    describeTree(children),
    retrying && plain(describeRetry(retrying, nowMs)),
  ]
    .filter(Boolean)
    .join('\n');
}

/** The one line that a status message ends as. */
export function statusRecord(progress: Progress): string {
  const took = duration((progress.closedAtMs ?? progress.openedAtMs) - progress.openedAtMs);
  const ending =
    progress.state === 'done' ? '✓ Done in' : progress.state === 'stopped' ? '⏹ Stopped after' : '✗ Failed after';
  return [`${ending} ${took}`, ...tallyOf(progress)].join(' · ');
}
