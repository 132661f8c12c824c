// Files are fetched by the task and not on arrival, so a large one holds up no other message and outlives a crash.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Attachment, Channel } from '../contracts/channel.ts';
import type { Image } from '../contracts/transcript.ts';
import type { Sandbox, Workspace } from '../sandbox/sandbox.ts';
import { readStoredFile } from '../store/files.ts';
import { json } from '../store/tables.ts';
import type { Tasks } from '../tasks/tasks.ts';
import { unreadInputs } from '../tasks/transcript.ts';
import { imageIn } from './image.ts';

const TRIES = 4;
const MAX_NAME_CHARS = 60;

interface Parts {
  tasks: Tasks;
  sandbox: Sandbox;
  channel(name: string): Channel | undefined;
}

/** Keeps the end of a long name, where its extension is. The number keeps files of one name apart. */
export function uploadPath(number: string, name: string): string {
  const safe = name.normalize().replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '_');
  return `uploads/${number}-${[...safe].slice(-MAX_NAME_CHARS).join('')}`;
}

/** Returns what the model is told of the file, and shown. */
async function fetchFile(
  file: Attachment,
  path: string,
  download: Channel['download'] | undefined,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<{ note: string; image?: Image }> {
  if (!download)
    return { note: `The attached file ${file.name} could not be fetched: its channel is no longer set up.` };
  for (let attempt = 1; ; attempt++) {
    try {
      await workspace.write(path, download(file.ref, signal));
      return { note: `Attached file, saved as /workspace/${path}`, image: await imageIn(workspace, path, file) };
    } catch (error) {
      signal.throwIfAborted();
      const cause = error instanceof Error ? error.message : String(error);
      if (attempt === TRIES)
        return { note: `The attached file ${file.name} could not be fetched: ${cause} Tell the user.` };
      await sleep(attempt * 1000, undefined, { signal });
    }
  }
}

export async function fetchFiles(
  { tasks, sandbox, channel }: Parts,
  taskId: string,
  signal: AbortSignal,
): Promise<void> {
  const chat = await tasks.db
    .selectFrom('tasks')
    .innerJoin('chats', 'chats.id', 'tasks.chatId')
    .select(['chats.id', 'channel'])
    .where('tasks.id', '=', taskId)
    .executeTakeFirstOrThrow();

  for (const { id, attachments, fileNotes } of await unreadInputs(tasks.db, taskId)) {
    if (!attachments || fileNotes) continue;
    const fetched = [];
    for (const [index, file] of attachments.entries()) {
      const path = uploadPath(index === 0 ? `${id}` : `${id}.${index}`, file.name);
      const source = channel(chat.channel);
      const download = file.stored ? (id: string) => readStoredFile(tasks.db, id) : source?.download.bind(source);
      fetched.push(await fetchFile(file, path, download, sandbox.workspace(chat.id), signal));
    }
    const images = fetched.flatMap(({ image }) => image ?? []);
    await tasks.db
      .updateTable('inputs')
      .set({ fileNotes: json(fetched.map(({ note }) => note)), images: images.length ? json(images) : null })
      .where('id', '=', id)
      .execute();
  }
}
