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

/** Each child under its parent. Of many, those that have finished are left out first. */
export function shownOfTree(children: Descendant[]) {
  const top = children.filter(({ parentId }) => !children.some(({ childId }) => childId === parentId));
  const all = inTreeOrder(children, top);
  const shown = (all.length > SHOWN ? all.filter(({ activity }) => activity !== 'done') : all).slice(0, SHOWN);
  return { shown, more: all.length - shown.length };
}
