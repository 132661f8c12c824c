// Callers hold the chat's lock.
import { shorten } from '../../client/markdown.ts';
import type { Delegate, GoalStep } from '../../contracts/delegation.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Db } from '../../store/database.ts';
import { json, withoutNul } from '../../store/tables.ts';
import type { Change } from '../change.ts';
import { retryTask } from '../control/reopen.ts';
import { addInput } from '../intake/submit.ts';
import { hasFreeSlot, isLive } from '../lifecycle.ts';
import { placeOfTask, type Task } from '../task-rows.ts';
import { passOnOutsideContent } from '../tickets/undo.ts';
import { announceChild, type Child, moveUnder, subAgentsOf, under } from './tree.ts';

const MAX_TASKS_IN_A_TREE = 200;

export interface Order extends Omit<Delegate, 'handle' | 'label'> {
  request: string;
  /** The request's start unless given. */
  label?: string;
  /** Makes it a goal. */
  plan?: GoalStep[];
  /** Which step of its parent's plan it runs. */
  stepId?: string;
  /** Lets a call that runs again find the child that it started. */
  sourceId?: string;
}

export async function assureRoomInTree(db: Db, parent: Task, wanted: number): Promise<void> {
  const tree = await db
    .selectFrom('tasks')
    .select('id')
    .where('rootId', '=', parent.rootId ?? parent.id)
    .execute();
  if (tree.length + wanted > MAX_TASKS_IN_A_TREE) {
    throw new Problem(
      `Not started: one task may have ${MAX_TASKS_IN_A_TREE} sub-agents in all, and this one has had ${tree.length}.`,
    );
  }
}

async function tell(change: Change, parent: Task, child: Task, text: string, sourceId: string = crypto.randomUUID()) {
  await passOnOutsideContent(change.db, parent, child);
  await addInput(change, placeOfTask(child), {
    sourceId,
    personId: parent.personId,
    author: 'Parent',
    kind: 'message',
    text,
  });
}

/** A new task in a child's conversation, which may be one that has had tasks before. */
export async function createChild(
  change: Change,
  parent: Task,
  { conversationId, delegate }: { conversationId: string; delegate: Delegate },
  { request, sourceId, plan, stepId }: Pick<Order, 'request' | 'sourceId' | 'plan' | 'stepId'>,
): Promise<Child> {
  const { chatId, personId } = parent;
  const state = (await hasFreeSlot(change.db, parent.id)) ? 'open' : 'queued';
  const task = await change.db
    .insertInto('tasks')
    .values({
      id: crypto.randomUUID(),
      chatId,
      conversationId,
      personId,
      state,
      ...under(parent),
      plan: plan && json(plan),
      stepId,
    })
    .returningAll()
    .executeTakeFirstOrThrow();

  const child = { ...task, delegate };
  announceChild(change, parent, child);
  await tell(change, parent, child, request, sourceId);
  change.emit(placeOfTask(child), { type: state === 'open' ? 'task_opened' : 'task_queued' });
  change.births.push(child.id);
  return child;
}

/** Starts a sub-agent or a goal in a new conversation, or queues it behind its siblings. */
export async function delegateTo(change: Change, parent: Task, order: Order): Promise<Child> {
  const { request, label = request, plan, stepId, sourceId, ...profile } = order;
  const number = (await subAgentsOf(change.db, parent.conversationId)).length + 1;
  const title = shorten(withoutNul(change.oversight.mask(label).slice(0, 500)).replace(/\s+/g, ' ').trim(), 60);
  const persona = profile.persona && change.oversight.mask(profile.persona);
  const delegate = { ...profile, persona, handle: stepId ?? `${plan ? 'goal' : 'sub'}-${number}`, label: title };

  const conversationId = crypto.randomUUID();
  await change.db
    .insertInto('conversations')
    .values({
      id: conversationId,
      chatId: parent.chatId,
      parentId: parent.conversationId,
      title,
      delegate: json(delegate),
    })
    .execute();
  return createChild(change, parent, { conversationId, delegate }, order);
}

/** A running child reads it at its next step. One that has ended goes on in the same conversation. */
export async function messageChild(change: Change, parent: Task, latest: Child, text: string): Promise<void> {
  if (latest.plan && latest.state !== 'failed')
    throw new Problem('A goal takes a message only when it has failed, as the word to try again.');
  if (!isLive(latest) && !latest.plan) {
    await assureRoomInTree(change.db, parent, 1);
    await createChild(change, parent, latest, { request: text });
    return;
  }
  const child = latest.parentId === parent.id ? latest : await moveUnder(change, parent, latest);
  if (child.plan) {
    await tell(change, parent, child, text);
    await retryTask(change, child, (step) => tell(change, parent, step, text));
    return;
  }
  await tell(change, parent, child, text);
  change.nudge('wake', child.id);
}
