// A child is a task in a conversation of its own, in its parent's chat. So the chat's lock covers a whole tree.
import { shorten } from '../../client/markdown.ts';
import type { Delegate } from '../../contracts/delegation.ts';
import type { Db } from '../../store/database.ts';
import { type Change, topOf } from '../change.ts';
import { placeOfTask, type Task, updateTask } from '../chats.ts';

export type Child = Task & { delegate: Delegate };

function children(db: Db) {
  return db
    .selectFrom('tasks')
    .innerJoin('conversations', 'conversations.id', 'tasks.conversationId')
    .selectAll('tasks')
    .select('delegate')
    .$narrowType<{ delegate: Delegate }>();
}

export function readChild(db: Db, taskId: string): Promise<Child> {
  return children(db).where('tasks.id', '=', taskId).executeTakeFirstOrThrow();
}

/** Oldest first. */
export function childrenOf(db: Db, parentId: string): Promise<Child[]> {
  return children(db).where('tasks.parentId', '=', parentId).orderBy('tasks.createdAt').execute();
}

export function liveChildrenOf(db: Db, parentId: string): Promise<Child[]> {
  return children(db)
    .where('tasks.parentId', '=', parentId)
    .where('state', 'in', ['open', 'queued'])
    .orderBy('tasks.createdAt')
    .execute();
}

/** The latest task of each sub-agent and goal that a conversation has ever started, oldest first. */
export function subAgentsOf(db: Db, conversationId: string): Promise<Child[]> {
  return children(db)
    .distinctOn(['conversations.createdAt', 'conversations.id'])
    .where('conversations.parentId', '=', conversationId)
    .orderBy('conversations.createdAt')
    .orderBy('conversations.id')
    .orderBy('tasks.createdAt', 'desc')
    .execute();
}

export function nameOf({ delegate }: Child): string {
  return `${delegate.handle} (${delegate.label})`;
}

/** The columns that put a task under `parent`. */
export function under(parent: Task) {
  const top = topOf(placeOfTask(parent));
  return { parentId: parent.id, rootId: top.taskId, rootConversationId: top.conversationId };
}

export function announceChild(change: Change, parent: Task, child: Child): void {
  change.emit(topOf(placeOfTask(parent)), {
    type: 'child_added',
    childId: child.id,
    parentId: parent.id,
    conversationId: child.conversationId,
    handle: child.delegate.handle,
    label: child.delegate.label,
    activity: child.state === 'open' ? 'running' : child.state,
    plan: child.plan?.map((step) => ({ ...step, task: shorten(step.task, 200) })),
  });
}

/** Hands a child, with all below it, to another task. */
export async function moveUnder(change: Change, parent: Task, child: Child): Promise<Child> {
  const moved = { ...child, ...(await updateTask(change, child.id, under(parent))) };
  announceChild(change, parent, moved);
  for (const grandchild of await childrenOf(change.db, child.id)) await moveUnder(change, moved, grandchild);
  return moved;
}
