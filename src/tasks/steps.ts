// The two transactions around a model request. Either may run twice, and at the same time.

import type { Marks } from '../contracts/tasks.ts';
import type { AssistantText, CallRequest, CallResult, Prompt } from '../contracts/transcript.ts';
import type { Next } from '../contracts/workflows.ts';
import { json, withoutNul } from '../store/tables.ts';
import { finishCall, inBatches, unfinishedCalls } from './calls.ts';
import type { Change } from './change.ts';
import { lockTask, placeOfTask, type Task } from './chats.ts';
import { compactNow } from './compaction.ts';
import { closeTask, openNext, openTaskIn, reopenTask, setTrouble } from './lifecycle.ts';
import { say } from './outbox.ts';
import { setMarks } from './pause.ts';
import { appendNotice, insertTurn, notice, requestOf, takeInputs, unreadInputs } from './transcript.ts';
import { type Charge, countWork, spendingIn } from './usage.ts';

/** Works out what is next for a task. If that is a model request, unread input has joined the transcript. */
export async function beginStep(
  change: Change,
  taskId: string,
  runId: string,
): Promise<Next | { kind: 'ask'; task: Task }> {
  let task = await lockTask(change, taskId);
  if (!task) return { kind: 'closed' };
  if (task.state === 'failed' && task.failedRunId !== runId) task = await reopenTask(change, task);
  if (task.state === 'queued' || (task.state === 'open' && task.pause)) return { kind: 'wait' };
  if (task.state !== 'open') {
    await nudgeAgain(change, task);
    return { kind: 'closed' };
  }

  const calls = await unfinishedCalls(change.db, taskId);
  if (calls.length > 0) return { kind: 'calls', batches: inBatches(calls) };

  const inputs = await unreadInputs(change.db, taskId);
  if (inputs.some((input) => input.attachments && !input.fileNotes)) return { kind: 'fetch' };
  await takeInputs(change.db, task, inputs);
  if (task.steps === 0 && inputs.length === 0 && (await hasNothingToDo(change, task))) return finish(change, task);
  return { kind: 'ask', task };
}

/** As when a task that was opened only to compact has done so. */
async function hasNothingToDo({ db }: Change, task: Task): Promise<boolean> {
  return !task.compactionDue && !(await requestOf(db, task.id));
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

export interface Step {
  /** The turn that the reply must become. */
  turn: number;
  message: AssistantText;
  outcome: { kind: 'calls'; calls: PlannedCall[] } | { kind: 'answer'; text: string } | Correction;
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
      return answer(change, task, outcome.text);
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

async function answer(change: Change, task: Task, text: string): Promise<Next> {
  await say(change, placeOfTask(task), 'answer', { text });
  return (await unreadInputs(change.db, task.id)).length > 0 ? { kind: 'step' } : finish(change, task);
}

async function finish(change: Change, task: Task): Promise<Next> {
  await closeTask(change, task, 'done');
  await openNext(change, task.conversationId);
  if (task.compactionDue === 'asked') await compactNow(change, placeOfTask(task), task.personId);
  return { kind: 'closed' };
}
