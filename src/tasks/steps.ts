// The two transactions around a model request. Either may run twice, and at the same time.

import type { GoalStep } from '../contracts/delegation.ts';
import type { Marks } from '../contracts/tasks.ts';
import type { AssistantText, CallRequest, CallResult, Prompt } from '../contracts/transcript.ts';
import type { Next } from '../contracts/workflows.ts';
import { json, withoutNul } from '../store/tables.ts';
import { finishCall, inBatches, unfinishedCalls } from './calls.ts';
import type { Change } from './change.ts';
import { advanceGoal } from './children/goal.ts';
import { liveChildrenOf } from './children/tree.ts';
import { holdForVerifier, releaseHold, type Verifier } from './children/verification.ts';
import { compactNow } from './compaction.ts';
import { setMarks } from './control/pause.ts';
import { reopenTask } from './control/reopen.ts';
import { awaitingSupplements } from './intake/supplements.ts';
import { closeTask, isLive, nudgeChildren, openNext, openTaskIn, setTrouble, sleep } from './lifecycle.ts';
import { say } from './outbox.ts';
import { answerRun } from './reminders/endings.ts';
import { lockTask, placeOfTask, readTask, rootOf, type Task, updateTask } from './task-rows.ts';
import { appendNotice, type Input, insertTurn, notice, takeInputs, unreadInputs } from './transcript.ts';
import { type Charge, countWork, spendingIn } from './usage.ts';

/** The workflow's next move, or the activity's own: to recall, to ask the model, or to fail for a cause that holds no content. */
type Move =
  | Next
  | { kind: 'supplement'; task: Task; inputs: Input[] }
  | { kind: 'ask'; task: Task }
  | { kind: 'fail'; cause: string };

/** Works out what is next for a task. If that is a model request, unread input has joined the transcript. */
export async function beginStep(change: Change, taskId: string, runId: string): Promise<Move> {
  const { db } = change;
  let task = await lockTask(change, taskId);
  if (!task) return { kind: 'closed' };
  if (task.failedRunId !== runId) task = await reopenTask(change, task);
  if (!isLive(task)) {
    await nudgeAgain(change, task);
    return { kind: 'closed' };
  }
  const root = await rootOf(db, task);
  if (task.state === 'queued' || root.pause) return sleep(change, taskId);

  const calls = await unfinishedCalls(db, taskId);
  if (calls.length > 0) return { kind: 'calls', batches: inBatches(calls) };
  if (task.parentId && (root.state === 'failed' || (await readTask(db, task.parentId)).state === 'failed')) {
    return { kind: 'fail', cause: 'The task that it works for has failed. It goes on when that does.' };
  }
  if (task.plan) return stepGoal(change, task, task.plan);
  if (task.awaitsChildren) return awaitChildren(change, task);

  const inputs = await unreadInputs(db, taskId);
  const untilMs = Math.max(0, ...inputs.map(({ completeAt }) => completeAt?.getTime() ?? 0));
  if (untilMs > Date.now()) return { ...(await sleep(change, taskId)), untilMs };
  if (inputs.some((input) => input.attachments && !input.fileNotes)) return { kind: 'fetch' };
  const bare = await awaitingSupplements(db, task, inputs);
  if (bare.length > 0) return { kind: 'supplement', task, inputs: bare };
  await takeInputs(db, task, inputs);
  if (task.steps === 0 && inputs.length === 0 && (await hasNothingToDo(change, task))) return finish(change, task);
  return { kind: 'ask', task };
}

async function stepGoal(change: Change, goal: Task, plan: GoalStep[]): Promise<Move> {
  const state = await advanceGoal(change, goal, plan);
  if (state === 'done') return finish(change, goal);
  if (state === 'failed') return { kind: 'fail', cause: 'Not all steps of the goal were finished.' };
  await nudgeChildren(change, goal.id);
  return sleep(change, goal.id);
}

/** Reports alone do not rouse the model before all have come, so that the user gets one more answer and not one for each. */
async function awaitChildren(change: Change, task: Task): Promise<Next> {
  const isSpokenTo = (await unreadInputs(change.db, task.id)).some(({ kind }) => kind !== 'report');
  if (!isSpokenTo && (await liveChildrenOf(change.db, task.id)).length > 0) {
    await nudgeChildren(change, task.id);
    return sleep(change, task.id);
  }

  await updateTask(change, task.id, { awaitsChildren: false });
  const held = task.parentId ? null : task.outcome;
  return held !== null && (await releaseHold(change, task)) ? answer(change, task, { text: held }) : { kind: 'step' };
}

/** As when a task that was opened only to compact has done so. */
async function hasNothingToDo({ db }: Change, task: Task): Promise<boolean> {
  const input = await db.selectFrom('inputs').select('id').where('taskId', '=', task.id).executeTakeFirst();
  return !task.compactionDue && !input;
}

/** Tells the model of a change to its briefings, and leaves the text that it has already seen as it is. */
export async function rebrief(
  change: Change,
  taskId: string,
  turn: number,
  text: string,
  prompt: Prompt,
): Promise<Next> {
  const task = await lockTask(change, taskId);
  if (task?.state === 'open' && (await insertTurn(change.db, task, turn, notice(text)))) {
    await change.db
      .updateTable('conversations')
      .set({ prompt: json(prompt) })
      .where('id', '=', task.conversationId)
      .execute();
  }
  return { kind: 'step' };
}

/** The attempt that closed this task may have died before it told anyone. */
export async function nudgeAgain(change: Change, closed: Task): Promise<void> {
  change.nudge('deliver', closed.chatId);
  const successor = await openTaskIn(change.db, closed.conversationId);
  if (successor) change.nudge('wake', successor.id);
  if (!closed.parentId) return;
  if ((await readTask(change.db, closed.parentId)).state === 'open') change.nudge('wake', closed.parentId);
  await nudgeChildren(change, closed.parentId);
}

export interface PlannedCall {
  request: CallRequest;
  tool: string;
  subject: string;
  alone: boolean;
  /** Set for a call that must not run. */
  result?: CallResult;
}

/** The reply is no answer: the model is told why, and asked again. */
export interface Correction {
  kind: 'correction';
  notice: string;
  marks?: Marks;
}

interface Answer {
  text: string;
  /** If given, it has to pass the work before the answer goes out. */
  verifier?: Verifier;
}

export interface Step {
  /** The turn that the reply must become. */
  turn: number;
  message: AssistantText;
  outcome: { kind: 'calls'; calls: PlannedCall[] } | ({ kind: 'answer' } & Answer) | Correction;
  charge: Charge;
  windowTokens: number;
}

/** Records a reply, unless the task has closed or the transcript has grown since the request was sent. */
export async function commitStep(change: Change, taskId: string, step: Step): Promise<Next> {
  const { turn, message, outcome } = step;
  const task = await lockTask(change, taskId);
  if (task?.state !== 'open' || !(await insertTurn(change.db, task, turn, message))) return { kind: 'step' };

  if (task.trouble) await setTrouble(change, task, null);
  await account(change, task, step);

  switch (outcome.kind) {
    case 'calls':
      return recordCalls(change, task, turn, outcome.calls);
    case 'answer':
      return answer(change, task, outcome);
    case 'correction':
      await appendNotice(change.db, task, outcome.notice);
      if (outcome.marks) await setMarks(change, task, outcome.marks);
      return { kind: 'step' };
  }
}

async function account(
  change: Change,
  task: Task,
  { turn, message, outcome, charge, windowTokens }: Step,
): Promise<void> {
  const context = { tokens: charge.inputTokens + charge.outputTokens, windowTokens };
  const measured = json({ ...context, promptTokens: charge.inputTokens, beforeTurn: turn });
  await change.db.updateTable('conversations').set({ measured }).where('id', '=', task.conversationId).execute();
  await countWork(change.db, task.id, charge.durationMs, 1);

  change.emit(placeOfTask(task), {
    type: 'step',
    turn,
    text: outcome.kind === 'calls' ? message.text : '',
    reasoning: message.reasoning,
    route: charge.route,
    durationMs: Math.round(charge.durationMs),
    spending: spendingIn(charge),
    context,
  });
}

async function recordCalls(change: Change, task: Task, turn: number, planned: PlannedCall[]): Promise<Next> {
  const calls = planned.map((call) => ({ ...call, id: crypto.randomUUID() }));
  const rows = calls.map(({ id, request, tool, subject, alone }, position) => ({
    id,
    taskId: task.id,
    conversationId: task.conversationId,
    turn,
    position,
    request: json(request),
    tool,
    subject: withoutNul(subject),
    alone,
  }));
  await change.db.insertInto('calls').values(rows).execute();

  for (const { id, result } of calls) if (result) await finishCall(change, placeOfTask(task), id, result);
  return { kind: 'calls', batches: inBatches(calls.filter((call) => !call.result)) };
}

async function answer(change: Change, task: Task, { text, verifier }: Answer): Promise<Next> {
  const hasInput = (await unreadInputs(change.db, task.id)).length > 0;
  const hasChildren = (await liveChildrenOf(change.db, task.id)).length > 0;
  if (verifier && !hasInput && !hasChildren) {
    await holdForVerifier(change, task, text, verifier);
    return sleep(change, task.id);
  }

  await (task.scheduled ? answerRun(change, task, text) : say(change, placeOfTask(task), 'answer', { text }));
  // A child that goes on after an answer believes it delivered, so its report holds all of them.
  if (task.parentId)
    await updateTask(change, task.id, { outcome: json([task.outcome, text].filter(Boolean).join('\n\n')) });
  if (hasChildren) await updateTask(change, task.id, { awaitsChildren: true });
  return hasInput || hasChildren ? { kind: 'step' } : finish(change, task);
}

async function finish(change: Change, task: Task): Promise<Next> {
  await closeTask(change, task, 'done');
  await openNext(change, task.conversationId);
  if (task.compactionDue === 'asked') await compactNow(change, placeOfTask(task), task.personId);
  return { kind: 'closed' };
}
