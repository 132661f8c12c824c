import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Client } from '../../client/client.ts';
import type { StoredFile } from '../../contracts/tasks.ts';

async function download(client: Client, file: StoredFile): Promise<string> {
  const { body } = await client.fetch('GET /files/:id', { params: { id: file.id } });
  // Into a folder of its own, since the model chose the name.
  const path = join(await mkdtemp(join(tmpdir(), 'holdfast-')), basename(file.name));
  await writeFile(path, body ?? '');
  return path;
}

/** Saves a file that the agent sent, and says where it is or why not. */
export function saveFile(client: Client, file: StoredFile): Promise<string> {
  return download(client, file).then(
    (path) => `Saved ${path}`,
    (error: Error) => `Could not save ${file.name}: ${error.message}`,
  );
}
