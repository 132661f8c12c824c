import { diffLines } from 'diff';
import { createElement, memo } from 'react';

/** Past this, comparing takes longer than it is worth, and all of the text is shown as replaced. */
const MAX_CHANGED_LINES = 1000;
const CONTEXT_LINES = 3;

/** So that a small change to a long text is in view. */
function folded(unchanged: string): string {
  const lines = unchanged.replace(/\n$/, '').split('\n');
  const hidden = lines.length - 2 * CONTEXT_LINES;
  return hidden > 1 ? lines.toSpliced(CONTEXT_LINES, hidden, `… ${hidden} unchanged lines`).join('\n') : unchanged;
}

function marked(sign: string, lines: string): string {
  return lines.replace(/\n$/, '').replace(/^/gm, `${sign} `);
}

export const Diff = memo(({ before, after }: { before: string; after: string }) => {
  const changes = diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES, ignoreNewlineAtEof: true }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  const blocks = changes
    .filter(({ value }) => value)
    .map(({ value, added, removed }) => {
      if (added) return createElement('ins', null, marked('+', value));
      return removed
        ? createElement('del', null, marked('−', value))
        : createElement('span', null, marked(' ', folded(value)));
    });
  return createElement('pre', { className: 'diff', tabIndex: 0 }, ...blocks);
});
