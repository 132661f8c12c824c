import { diffLines } from 'diff';
import { createElement, memo } from 'react';

/** Past this, comparing takes longer than it is worth, and all of the text is shown as replaced. */
const MAX_CHANGED_LINES = 1000;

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
      return removed ? createElement('del', null, marked('−', value)) : createElement('span', null, marked(' ', value));
    });
  return createElement('pre', { className: 'diff', tabIndex: 0 }, ...blocks);
});
