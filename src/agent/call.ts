// The one runner for every tool: its time limit, its failures, masking and the output cap.

import { grantedSecrets } from '../access/records/index.ts';
import { messageOf, Problem } from '../contracts/problem.ts';
import type { CallResult } from '../contracts/transcript.ts';
import type { CallOrder, CallVerdict } from '../contracts/workflows.ts';
import { SandboxError } from '../sandbox/sandbox.ts';
import { isOutage } from '../store/outage.ts';
import { type CallScope, finishCall, lockUnfinishedCall, markWaiting } from '../tasks/calls.ts';
import type { Change } from '../tasks/change.ts';
import { feedDeltas } from '../tasks/events/deltas.ts';
import { sleep } from '../tasks/lifecycle.ts';
import { markOutsideContent, offerUndo } from '../tasks/tickets/undo.ts';
import { countWork } from '../tasks/usage.ts';
import { abridgeText } from '../tools/long-output.ts';
import { type Finding, failure, type Settled, type Tool, type ToolOutcome, type Waiting } from '../tools/tool.ts';
import { admit, intentOf } from './admission.ts';
import { tellOfResult } from './hooks/hook.ts';
import type { AgentParts } from './parts.ts';
import { watchTimeLimit } from './time-limit.ts';

const TOOL_TIMEOUT_MS = 300_000;

type CallParts = Omit<AgentParts, 'models'>;

export async function runCall(parts: CallParts, order: CallOrder, attempt: AbortSignal): Promise<CallVerdict> {
  const { callId } = order;
  const { tasks, sandbox, mask, log } = parts;
  const startedAt = performance.now();
  const claimed = await tasks.transact((change) => admit(change, order, parts));
  if ('kind' in claimed) return claimed;

  const { call, tool, args, rights, enabled } = claimed;
  const workspace = sandbox.workspace(call.chatId);
  using deltas = feedDeltas(tasks.db, parts, call);
  using _limit = watchTimeLimit(parts, { ...call, id: call.taskId });
  const showOutput = (latest: string) => deltas.output(callId, latest);

  // A job runs on without us, so a stopping worker has no reason to wait for it.
  const signal = tool.effect === 'job' ? AbortSignal.any([attempt, parts.draining]) : attempt;
  const timeoutMs = tool.timeoutMs ?? TOOL_TIMEOUT_MS;
  const timeout = tool.effect === 'job' ? undefined : AbortSignal.timeout(timeoutMs);
  const secrets = () => grantedSecrets(tasks.db, parts.settings(), call.chatId);
  const isAllowed = (other: Tool, given: unknown) =>
    parts.permissions.rule(intentOf(other, given), rights).action === 'allow';
  const context = { secrets, call, workspace, tasks, rights, enabled, isAllowed, showOutput };

  /** A tool's own failure becomes the model's result. Only a detachment or an outage is thrown, for another attempt. */
  function explain(error: unknown): CallResult {
    signal.throwIfAborted();
    if (isOutage(error)) throw error;
    if (timeout?.aborted) return failure(`${tool.name} was given up after ${timeoutMs / 1000} s.`);
    if (error instanceof Problem || error instanceof SandboxError) return failure(error.message);
    log.error({ err: error, taskId: call.taskId, tool: tool.name }, 'A tool failed unexpectedly');
    return failure(`${tool.name} failed: ${messageOf(error)}`);
  }

  async function fitted(finding: Finding): Promise<Settled | Waiting> {
    const found = typeof finding === 'string' ? { ok: true, text: finding } : finding;
    return 'waiting' in found ? found : { ...found, text: await abridgeText(workspace, callId, mask(found.text)) };
  }

  async function conclude(outcome: ToolOutcome): Promise<CallVerdict> {
    const ready = typeof outcome === 'function' ? outcome : await fitted(outcome);
    let result: CallResult | undefined;
    const verdict = await tasks.transact(async (change): Promise<CallVerdict> => {
      const unfinished = await lockUnfinishedCall(change, callId);
      if (!unfinished) return { kind: 'settled' };
      const found = typeof ready === 'function' ? await fitted(await ready(change)) : ready;
      if ('waiting' in found) {
        await markWaiting(change, unfinished, found.until);
        return { ...(await sleep(change, call.taskId)), untilMs: found.until?.getTime() };
      }
      await record(change, call, tool, found);
      await countWork(change.db, call.taskId, performance.now() - startedAt);
      result = found;
      return { kind: 'settled', children: change.births };
    });
    if (result) await tellOfResult(parts.hooks, rights.profile, { call, tool, args }, result);
    return verdict;
  }

  const limited = timeout ? AbortSignal.any([signal, timeout]) : signal;
  const outcome = await Promise.try(() => tool.run(args, { ...context, signal: limited })).catch(explain);
  return typeof outcome === 'function'
    ? conclude(outcome).catch((error) => conclude(explain(error)))
    : conclude(outcome);
}

async function record(change: Change, call: CallScope, tool: Tool, { undo, ...result }: Settled): Promise<void> {
  await finishCall(change, call, call.id, result);
  if (tool.bringsOutside) await markOutsideContent(change.db, call.conversationId);
  if (undo) await offerUndo(change, call, undo);
}
