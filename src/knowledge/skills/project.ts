// The skills in a chat's workspace. Commands can put links there, so the host only looks for changes, and what is in
// a file is read from inside the sandbox.
import { basename, join, posix } from 'node:path';
import { assureSize, toText } from '../../config/text-file.ts';
import { messageOf } from '../../contracts/problem.ts';
import { type Sandbox, SandboxError, SystemRefusal, type Workspace } from '../../sandbox/sandbox.ts';
import { foldersOf } from '../../sandbox/workspace.ts';
import { WORKSPACE } from '../../sandbox/workspace-path.ts';
import { foldersWith } from '../categories.ts';
import { type Entry, type Parsed, parsedBy } from '../shelf.ts';
import { cacheByStamp, findFile, namesIn, stampOf } from '../text-files.ts';
import { parseSkill, type Skill } from './format.ts';

const ROOTS = ['.holdfast/skills', '.agents/skills', '.claude/skills', '.octo/skills'];
const MAX_SKILLS = 100;

export async function readWorkspaceText(workspace: Workspace, path: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of workspace.read(path)) {
    size += chunk.length;
    assureSize(size);
    chunks.push(chunk);
  }
  return toText(Buffer.concat(chunks));
}

/** Undefined for what the sandbox cannot see, whose very name may be from outside it. */
async function load(workspace: Workspace, path: string): Promise<Parsed<Skill> | undefined> {
  try {
    const text = await readWorkspaceText(workspace, path);
    return await parsedBy(() => parseSkill(text));
  } catch (error) {
    if (error instanceof SystemRefusal) throw error;
    return error instanceof SandboxError ? undefined : { fault: messageOf(error) };
  }
}

/** Each one's `folder` is as the sandbox sees it. */
export function openProjectSkills(home: string, sandbox: Sandbox) {
  const cached = cacheByStamp<Promise<Parsed<Skill> | undefined>>();

  return async (chatId: string): Promise<Entry<Skill>[]> => {
    const onHost = sandbox.workspace(chatId).project ?? foldersOf(home, chatId).files;
    const folders = ROOTS.flatMap((root) => {
      const paths = new Set([...namesIn(join(onHost, root)), ...foldersWith('SKILL.md', join(onHost, root))]);
      return [...paths].map((path) => posix.join(root, path));
    });
    const entries: Entry<Skill>[] = [];
    for (const folder of folders.slice(0, MAX_SKILLS)) {
      const path = posix.join(folder, basename(findFile(join(onHost, folder), 'SKILL.md') ?? 'SKILL.md'));
      // A link to /workspace/… leads nowhere on the host, and is read once.
      const stamp = stampOf(join(onHost, path)) ?? '';
      const loading = cached(`${chatId}/${path}`, stamp, () => load(sandbox.workspace(chatId), path));
      // The system refused, so it is left out this once.
      const parsed = await loading.catch(() => undefined);
      const name = posix.basename(folder).toLowerCase();
      if (parsed) entries.push({ ...parsed, name, folder: posix.join(WORKSPACE, folder) });
    }
    return entries;
  };
}
