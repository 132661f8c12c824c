// `holdfast undo`, for the project in the current folder.

import { relative } from 'node:path';
import { scopeOf } from '../../text/undo.ts';
import { UsageError } from '../errors.ts';
import type { Install } from '../install.ts';
import { confirmed } from '../questions.ts';
import { connect } from '../service/connect.ts';
import { shortId } from '../terminal/sessions.ts';
import { describeChanges, describeUndone, occasionOf, timeOf, UNDO_QUESTION } from '../terminal/snapshots.ts';
import { inert, table } from '../terminal-text.ts';

interface UndoOptions {
  list?: boolean;
  to?: string;
  task?: string;
  overwrite?: boolean;
  deleteNew?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export async function undo(
  install: Install,
  typed: string[],
  { list, to, task, overwrite, deleteNew, dryRun, yes }: UndoOptions,
): Promise<void> {
  const project = process.cwd();
  const paths = typed.map((path) => relative(project, path) || '.');
  const outside = paths.find((path) => `${path}/`.startsWith('../'));
  if (outside) throw new UsageError(`${outside} is outside the project.`);

  if (install.settings().HOLDFAST_URL) {
    throw new UsageError('A service at a URL has other folders. Undo on its machine, or in its web app.');
  }
  await using connection = await connect(install);
  const { client } = connection;
  if (list) {
    const snapshots = await client.call('GET /snapshots', { query: { project } });
    const rows = snapshots.map((snapshot) => [shortId(snapshot.id), timeOf(snapshot), occasionOf(snapshot)]);
    return console.log(inert(table(rows)) || 'This folder has no snapshot.');
  }

  const order = { project, paths, deleteNew, overwrite, snapshot: to };
  const preview = await client.call('POST /snapshots/undo', { body: { ...order, task, dryRun: true } });
  const { hasLost, hasNew } = scopeOf(preview);
  console.log(describeChanges(preview, { isAllSince: to !== undefined }));
  if (hasNew && !deleteNew) console.log('What is new stays, unless you add --delete-new.');
  if (dryRun || !(hasLost || (hasNew && deleteNew))) return;
  const question = to || overwrite ? 'Undo this, with any edits of your own among it?' : UNDO_QUESTION;
  if (process.stdin.isTTY && !yes && !(await confirmed(question))) return;

  const body = { ...order, task: to ? undefined : preview.snapshot.id };
  console.log(describeUndone(await client.call('POST /snapshots/undo', { body })));
}
