import type { Logger } from '../contracts/logger.ts';
import type { Next } from '../contracts/workflows.ts';
import type { Models } from '../models/index.ts';
import { ModelError } from '../models/model.ts';
import type { Task } from '../tasks/chats.ts';
import { feedDeltas } from '../tasks/deltas.ts';
import { beginStep, commitStep } from '../tasks/steps.ts';
import type { Tasks } from '../tasks/tasks.ts';
import { readTranscript } from '../tasks/transcript.ts';
import { outcomeOf } from './outcome.ts';
import { promptFor } from './prompt.ts';
import type { Toolbox } from './toolbox.ts';
import { reportTrouble } from './trouble.ts';

export interface StepParts {
  tasks: Tasks;
  models: Models;
  toolbox: Toolbox;
  mask(text: string): string;
  log: Logger;
}

/** Moves a task on by at most one model request. Throws a `Setback` when the model gave no reply. */
export async function takeStep(parts: StepParts, taskId: string, runId: string, signal: AbortSignal): Promise<Next> {
  const next = await parts.tasks.transact((change) => beginStep(change, taskId, runId));
  if (next.kind !== 'ask') return next;
  try {
    return await ask(parts, next.task, signal);
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    throw await parts.tasks.transact((change) => reportTrouble(change, taskId, error, parts.mask));
  }
}

async function ask({ tasks, models, toolbox, log }: StepParts, task: Task, signal: AbortSignal): Promise<Next> {
  const { conversationId } = task;
  const model = models.get();
  const [{ system, tools }, transcript] = await Promise.all([
    promptFor(tasks.db, conversationId, model.route, toolbox),
    readTranscript(tasks.db, conversationId),
  ]);
  if (!transcript) return { kind: 'step' };

  const turn = transcript.lastNumber + 1;
  using deltas = feedDeltas(tasks.db, log, { conversationId, taskId: task.id });
  const reply = await model.reply(
    { system, tools, turns: transcript.turns, cacheKey: conversationId },
    { signal, onDelta: (part, text) => deltas.reply(turn, part, text) },
  );

  const outcome = outcomeOf(reply, transcript.turns, toolbox);
  return tasks.transact((change) => commitStep(change, task.id, { turn, message: reply.message, outcome }));
}
