// The two transactions around a model request. Either may run twice, and at the same time.
import type { Trouble } from '../contracts/tasks.ts';
import type { AssistantText, CallRequest, CallResult } from '../contracts/transcript.ts';
import type { Next } from '../contracts/workflows.ts';
import { json, withoutNul } from '../store/tables.ts';
import { finishCall, inBatches, unfinishedCalls } from './calls.ts';
import type { Change } from './change.ts';
import { lockTask, placeOfTask, type Task } from './chats.ts';
import { closeTask, openNext, openTaskIn, reopenTask } from './lifecycle.ts';
import { say } from './outbox.ts';
import { appendNotice, insertReply, takeInputs, unreadInputs } from './transcript.ts';

/** Works out what is next for a task. If that is a model request, unread input has joined the transcript. */
export async function beginStep(
  change: Change,
  taskId: string,
  runId: string,
): Promise<Next | { kind: 'ask'; task: Task }> {
  let task = await lockTask(change, taskId);
  if (!task) return { kind: 'closed' };
  if (task.state === 'failed' && task.failedRunId !== runId) task = await reopenTask(change, task);
  if (task.state === 'queued') return { kind: 'wait' };
  if (task.state !== 'open') {
    await nudgeAgain(change, task);
    return { kind: 'closed' };
  }

  const calls = await unfinishedCalls(change.db, taskId);
  if (calls.length > 0) return { kind: 'calls', batches: inBatches(calls) };

  const inputs = await unreadInputs(change.db, taskId);
  if (inputs.some((input) => input.attachments && !input.fileNotes)) return { kind: 'fetch' };
  await takeInputs(change.db, task, inputs);
  return { kind: 'ask', task };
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

export interface Step {
  /** The turn that the reply must become. */
  turn: number;
  message: AssistantText;
  outcome:
    | { kind: 'calls'; calls: PlannedCall[] }
    | { kind: 'answer'; text: string }
    /** The reply is no answer: the model is told why, and asked again. */
    | { kind: 'correction'; notice: string };
}

/** Records a reply, unless the task has closed or the transcript has grown since the request was sent. */
export async function commitStep(change: Change, taskId: string, { turn, message, outcome }: Step): Promise<Next> {
  const task = await lockTask(change, taskId);
  if (task?.state !== 'open' || !(await insertReply(change.db, task, turn, message))) return { kind: 'step' };

  if (task.trouble) await setTrouble(change, task, null);
  const text = outcome.kind === 'calls' ? message.text : '';
  change.emit(placeOfTask(task), { type: 'step', turn, text, reasoning: message.reasoning });

  switch (outcome.kind) {
    case 'calls':
      return recordCalls(change, task, turn, outcome.calls);
    case 'answer':
      return answer(change, task, outcome.text);
    case 'correction':
      await appendNotice(change.db, task, outcome.notice);
      return { kind: 'step' };
  }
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
  if ((await unreadInputs(change.db, task.id)).length > 0) return { kind: 'step' };

  await closeTask(change, task, 'done');
  await openNext(change, task.conversationId);
  return { kind: 'closed' };
}

export async function setTrouble({ db }: Change, task: Task, trouble: Trouble | null): Promise<void> {
  await db
    .updateTable('tasks')
    .set({ trouble: trouble && json(trouble) })
    .where('id', '=', task.id)
    .execute();
}
