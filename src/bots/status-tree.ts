import { code, plain, shorten } from '../client/markdown.ts';
import { ACTIVITY_SIGNS } from '../client/wording.ts';
import type { Descendant } from '../contracts/delegation.ts';

const SHOWN = 12;

function inTreeOrder(children: Descendant[], level: Descendant[], depth = 0): (Descendant & { depth: number })[] {
  return level.flatMap((child) => [
    { ...child, depth },
    ...inTreeOrder(
      children,
      children.filter(({ parentId }) => parentId === child.childId),
      depth + 1,
    ),
  ]);
}

/** A line for each child. Of many, those that have finished are left out first. */
export function describeTree(children: Descendant[]): string {
  const top = children.filter(({ parentId }) => !children.some(({ childId }) => childId === parentId));
  const all = inTreeOrder(children, top);
  const shown = (all.length > SHOWN ? all.filter(({ activity }) => activity !== 'done') : all).slice(0, SHOWN);
  const lines = shown.map(({ depth, activity, label, doing }) => {
    // Markdown would take plain spaces for code.
    const indent = '\u2003'.repeat(depth);
    return `${indent}${depth ? '└ ' : ''}${ACTIVITY_SIGNS[activity]} ${plain(shorten(label, 40))} ${code(doing, 50)}`.trimEnd();
  });
  return [...lines, ...(all.length > shown.length ? [`… and ${all.length - shown.length} more`] : [])].join('\n');
}
