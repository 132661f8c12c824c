import type { Actor } from '../access/may.ts';
import { amendBinding, copyLimits } from '../access/records/index.ts';
import { Conflict } from '../contracts/problem.ts';
import { hasChangedSince, packWorkspace, unpackInto, unreadableIn } from '../sandbox/copying.ts';
import { changedSince } from '../sandbox/listing.ts';
import type { Workspace } from '../sandbox/sandbox.ts';
import { readConversation, readRequest, receive, setChoices, startFork, type Task } from '../tasks/index.ts';
import type { AgentParts } from './parts.ts';
import { chooseRoute } from './requests/routes.ts';

const PATIENCE_MS = 60_000;
const MAX_NAMED = 30;

interface Order {
  step: number;
  model?: string;
  message?: string;
}

function named(paths: string[], total = paths.length): string {
  return `${paths.slice(0, MAX_NAMED).join(', ')}${total > MAX_NAMED ? ', and more' : ''}`;
}

/** Nothing, where the copy is just what the model knew. */
async function noteOnCopy(source: Workspace, since: Date): Promise<string> {
  const { total, paths } = await changedSince(source, since, AbortSignal.timeout(PATIENCE_MS));
  const unreadable = await unreadableIn(source);
  const sentences = [
    source.project && `You now work on a copy of ${source.project}, at /workspace.`,
    (total > 0 || (await hasChangedSince(source, since))) &&
      'The workspace is as it is now, and not as it was at this point: later work may have changed or deleted files.',
    total > 0 && `These are newer: ${named(paths, total)}.`,
    unreadable.length > 0 && `These could not be read, and so were not copied: ${named(unreadable)}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Goes on from a step in a new web chat of the actor's. The original is only read. */
export async function forkTask(
  { tasks, models, sandbox }: Pick<AgentParts, 'tasks' | 'models' | 'sandbox'>,
  actor: Actor,
  original: Task,
  { step, model, message }: Order,
): Promise<Task> {
  if (original.parentId) throw new Conflict('A sub-agent has no chat to go on in. Fork the task that started it.');
  const from = await readRequest(tasks, original, step);
  const { profileName, mode, instructions, rules } = await readConversation(tasks, original.conversationId);
  const route = chooseRoute(models, actor, model ?? from.route);

  const source = sandbox.workspace(original.chatId);
  const notice = await noteOnCopy(source, from.at);
  const packed = await packWorkspace(source);
  const chatId = await tasks.transact(actor, async (change) => {
    const chat = await change.lockAt({ channel: 'web', address: null, personId: actor.id });
    await copyLimits(chat, original.chatId, chat.id);
    // A bot's home chat has its profile with no binding.
    await amendBinding(chat, { ...actor, via: 'web' }, chat.id, { profile: profileName });
    await setChoices(chat, { ...route, mode, effort: from.effort, instructions, rules });
    return chat.id;
  });
  await unpackInto(sandbox.workspace(chatId), packed);

  return tasks.withChat(chatId, actor, async (chat) => {
    const fork = await startFork(chat, { original, from, notice });
    if (message) await receive(chat, { sourceId: `fork/${fork.id}/message`, text: message });
    return fork;
  });
}
