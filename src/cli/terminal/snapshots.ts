// Snapshots in words, for `holdfast undo` and /undo.

import type { Received } from '../../contracts/api/index.ts';
import type { ListedSnapshot } from '../../contracts/api/projects.ts';
import { oneLine } from '../../text/markdown.ts';
import { itemsOf, scopeOf, type UndoKind } from '../../text/undo.ts';
import { inert, localTime } from '../terminal-text.ts';
import { shortId } from './sessions.ts';

export const UNDO_QUESTION = 'Undo this?';

export const timeOf = ({ at }: ListedSnapshot) => localTime(at).slice(0, 16);

const nameOf = ({ request }: ListedSnapshot) => (request ? `"${oneLine(request, 50)}"` : 'a task');

export function occasionOf(snapshot: ListedSnapshot): string {
  return snapshot.before === 'undo'
    ? 'before an undo'
    : `before ${nameOf(snapshot)}${snapshot.missing ? ' (none was taken)' : ''}`;
}

export function describeChanges(
  preview: Received<'POST /snapshots/undo', 'response'>,
  { isAllSince = false } = {},
): string {
  const { snapshot, earlier } = preview;
  const { hasLost, hasNew, hasKept } = scopeOf(preview);
  const linesOf = (word: string, kind: UndoKind) =>
    itemsOf(preview, kind).map((item) => `  ${word.padEnd(8)} ${item.replaceAll('\n', '\\n')}`);
  const under = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines] : []);

  const task = `${nameOf(snapshot)}, at ${timeOf(snapshot)}`;
  const title = isAllSince ? `Since ${timeOf(snapshot)}, ${occasionOf(snapshot)}:` : `Done by ${task}:`;
  const lines = [
    ...under(title, [...linesOf('deleted', 'deleted'), ...linesOf('changed', 'changed'), ...linesOf('new', 'added')]),
    ...(hasLost || hasNew || hasKept ? [] : [`There is nothing to undo${isAllSince ? '' : ` of ${task}`}.`]),
    ...under('Changed again since, and left alone unless you add --overwrite:', linesOf('kept', 'kept')),
    ...under('For the commits that a branch has lost since, the undo makes:', linesOf('rescue', 'rescued')),
    ...under('Changed too, but in no snapshot, so that it cannot be restored:', linesOf('unsaved', 'unsaved')),
    ...(earlier
      ? [`To undo ${nameOf(earlier)}, which came before it: holdfast undo --task ${shortId(earlier.id)}`]
      : []),
  ];
  return inert(lines.join('\n'));
}

export function describeUndone({ saved }: { saved?: string }): string {
  return saved
    ? `Undone. To take that back: holdfast undo --to ${shortId(saved)} --delete-new`
    : 'Nothing was changed.';
}
