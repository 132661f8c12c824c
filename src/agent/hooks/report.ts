import { code, oneLine, plain } from '../../text/markdown.ts';
import { checklist, count, duration } from '../../text/wording.ts';
import type { Situation } from './hook.ts';

const LAST_CALLS = 3;

/** Why a task pauses, or a sub-agent ends, and how far it has got, from its records alone: a pause must not cost a model request. */
export function reportOn({ task, entries }: Pick<Situation, 'task' | 'entries'>, reason: string): string {
  const replies = entries.flatMap(({ turn, taskId }) => (taskId === task.id && turn.role === 'assistant' ? turn : []));
  const said = replies.findLast(({ text }) => text.trim())?.text;
  const calls = replies.flatMap((reply) => reply.calls).slice(-LAST_CALLS);
  const lines = calls.map(
    ({ name, arguments: args, result }) => `- ${result.ok ? '✓' : '✗'} ${code(`${name} ${args}`)}`,
  );
  return [
    task.parentId ? reason : `**Paused.** ${reason}`,
    task.steps > 0 && `So far: ${count(task.steps, 'step')} in ${duration(task.workMs)} of work.`,
    task.todos && plain(checklist(task.todos)),
    said && `Last note: ${plain(oneLine(said, 300))}`,
    lines.length > 0 && ['Last calls:', ...lines].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
