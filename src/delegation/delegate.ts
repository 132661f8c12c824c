import type { Delegate } from '../contracts/delegation.ts';
import { Problem } from '../contracts/problem.ts';
import { withoutNul } from '../store/columns.ts';
import type { Store } from '../store/store.ts';
import {
  type Assignment,
  addConversation,
  type Child,
  createChild,
  isLive,
  type LockedChat,
  moveUnder,
  retryTask,
  sizeOfTree,
  subAgentsOf,
  type Task,
  tellChild,
} from '../tasks/index.ts';
import { oneLine } from '../text/markdown.ts';

const MAX_TASKS_IN_A_TREE = 200;

export interface Order extends Omit<Delegate, 'handle' | 'label'>, Assignment {
  /** The request's start unless given. */
  label?: string;
}

export async function assureRoomInTree(store: Store, parent: Task, wanted: number): Promise<void> {
  const size = await sizeOfTree(store, parent);
  if (size + wanted > MAX_TASKS_IN_A_TREE) {
    throw new Problem(
      `Not started: one task may have ${MAX_TASKS_IN_A_TREE} sub-agents in all, and this one has had ${size}.`,
    );
  }
}

/** Starts a sub-agent or a goal in a new conversation, or queues it behind its siblings. */
export async function delegateTo(chat: LockedChat, parent: Task, order: Order): Promise<Child> {
  const { request, label = request, plan, stepId, sourceId, ...profile } = order;
  const number = (await subAgentsOf(chat, parent.conversationId)).length + 1;
  const title = oneLine(withoutNul(chat.oversight.mask(label).slice(0, 500)), 60);
  const persona = profile.persona && chat.oversight.mask(profile.persona);
  const delegate = { ...profile, persona, handle: stepId ?? `${plan ? 'goal' : 'sub'}-${number}`, label: title };

  const conversationId = await addConversation(chat, { parentId: parent.conversationId, delegate });
  return createChild(chat, parent, { conversationId, delegate }, order);
}

/** A running child reads it at its next step. One that has ended goes on in the same conversation. */
export async function messageChild(chat: LockedChat, parent: Task, latest: Child, text: string): Promise<void> {
  if (latest.kind === 'goal' && latest.state !== 'failed')
    throw new Problem('A goal takes a message only when it has failed, as the word to try again.');
  if (!isLive(latest) && latest.kind === 'child') {
    await assureRoomInTree(chat, parent, 1);
    await createChild(chat, parent, latest, { request: text });
    return;
  }
  const child = latest.parentId === parent.id ? latest : await moveUnder(chat, parent, latest);
  await tellChild(chat, parent, child, text);
  if (child.kind === 'goal') await retryTask(chat, child, (step) => tellChild(chat, parent, step, text));
  else chat.nudge('wake', child.id);
}
