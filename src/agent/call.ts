// The one runner for every tool: rights, the once-only rule, masking and the output cap.
import { rightsOf } from '../access/rights.ts';
import type { Logger } from '../contracts/logger.ts';
import type { CallResult } from '../contracts/transcript.ts';
import type { CallVerdict } from '../contracts/workflows.ts';
import { SandboxError } from '../sandbox/sandbox.ts';
import { isOutage } from '../store/outage.ts';
import { type CallScope, claimCall, finishCall, lockUnfinishedCall, markWaiting } from '../tasks/calls.ts';
import type { Change } from '../tasks/change.ts';
import { lockChat } from '../tasks/chats.ts';
import { feedDeltas } from '../tasks/deltas.ts';
import { halt } from '../tasks/halts.ts';
import { countWork } from '../tasks/usage.ts';
import { abridgeText } from '../tools/long-output.ts';
import { failure, type ListedTool, type Tool, type ToolContext, type Waiting } from '../tools/tool.ts';
import { objectionTo } from './hooks/hook.ts';
import type { AgentParts } from './parts.ts';

/** For every tool but jobs, which have caps of their own. */
const TOOL_TIMEOUT_MS = 300_000;

type CallParts = Omit<AgentParts, 'models'>;

interface Claimed {
  call: CallScope;
  tool: Tool;
  args: unknown;
  enabled: ListedTool[];
}

export async function runCall(parts: CallParts, callId: string, signal: AbortSignal): Promise<CallVerdict> {
  const { tasks, sandbox, mask, log } = parts;
  const startedAt = performance.now();
  const claimed = await tasks.transact((change) => claim(change, callId, parts));
  if (!claimed) return { kind: 'settled' };

  const { call, enabled } = claimed;
  const workspace = sandbox.workspace(call.chatId);
  using deltas = feedDeltas(tasks.db, log, call);
  const showOutput = (latest: string) => deltas.output(callId, mask(latest));
  const outcome = await invoke(claimed, { call, workspace, tasks, enabled, signal, showOutput }, log);

  if ('waiting' in outcome) {
    await tasks.transact((change) => markWaiting(change, callId, outcome.until));
    return { kind: 'wait', untilMs: outcome.until?.getTime() };
  }
  const result = { ok: outcome.ok, text: await abridgeText(workspace, callId, mask(outcome.text)) };
  await tasks.transact(async (change) => {
    await lockChat(change, call.chatId);
    if (await finishCall(change, call, callId, result))
      await countWork(change.db, call.taskId, performance.now() - startedAt);
  });
  return { kind: 'settled' };
}

/** Claims the call if it may run now. Otherwise it has its result by the end of this change. */
async function claim(
  change: Change,
  callId: string,
  { toolbox, hooks, settings }: CallParts,
): Promise<Claimed | undefined> {
  const call = await lockUnfinishedCall(change, callId);
  if (!call) return undefined;

  const refuse = async (result: CallResult) => {
    if (call.claimedAt) await halt(change, { chatId: call.chatId, jobIds: [callId] });
    await finishCall(change, call, callId, result);
    return undefined;
  };

  const resolved = toolbox.resolve(call.request);
  if (resolved.refusal) return refuse(resolved.refusal);

  const { tool, args } = resolved;
  if (call.claimedAt && tool.effect === 'once') {
    return refuse(
      failure('Interrupted, outcome unknown: Holdfast restarted during this call, and did not run it again.'),
    );
  }
  const { db } = change;
  const rights = await rightsOf(db, { id: call.taskId, chatId: call.chatId });
  const enabled = toolbox.enabledFor(rights);
  const objection = await objectionTo(hooks, rights.profile, { db, settings: settings(), call, tool, enabled });
  if (objection) return refuse(failure(objection));

  return { call: { ...call, claimedAt: await claimCall(change, call, call) }, tool, args, enabled };
}

/** A tool's own failure becomes the model's result. Only a detachment or an outage is thrown, for another attempt. */
async function invoke({ tool, args }: Claimed, context: ToolContext, log: Logger): Promise<CallResult | Waiting> {
  const timeout = tool.effect === 'job' ? undefined : AbortSignal.timeout(TOOL_TIMEOUT_MS);
  const signal = timeout ? AbortSignal.any([context.signal, timeout]) : context.signal;
  try {
    const outcome = await tool.run(args, { ...context, signal });
    return typeof outcome === 'string' ? { ok: true, text: outcome } : outcome;
  } catch (error) {
    context.signal.throwIfAborted();
    if (isOutage(error)) throw error;
    if (timeout?.aborted) return failure(`${tool.name} was given up after ${TOOL_TIMEOUT_MS / 1000} s.`);
    if (error instanceof SandboxError) return failure(error.message);
    log.error({ err: error, taskId: context.call.taskId, tool: tool.name }, 'A tool failed unexpectedly');
    return failure(`${tool.name} failed: ${error instanceof Error ? error.message : String(error)}`);
  }
}
