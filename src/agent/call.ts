// The one runner for every tool: rights, the once-only rule, masking and the output cap.
import { rightsOf } from '../access/rights.ts';
import type { Logger } from '../contracts/logger.ts';
import type { CallResult } from '../contracts/transcript.ts';
import type { CallVerdict } from '../contracts/workflows.ts';
import { type Sandbox, SandboxError } from '../sandbox/sandbox.ts';
import { isOutage } from '../store/database.ts';
import { type CallScope, claimCall, finishCall, lockUnfinishedCall, markWaiting } from '../tasks/calls.ts';
import type { Change } from '../tasks/change.ts';
import { lockChat } from '../tasks/chats.ts';
import { feedDeltas } from '../tasks/deltas.ts';
import { halt } from '../tasks/halts.ts';
import type { Tasks } from '../tasks/tasks.ts';
import { abridgeText } from '../tools/long-output.ts';
import { failure, type ListedTool, type Tool, type ToolContext, type Waiting } from '../tools/tool.ts';
import type { Toolbox } from './toolbox.ts';

/** For every tool but jobs, which have caps of their own. */
const TOOL_TIMEOUT_MS = 300_000;

export interface CallParts {
  tasks: Tasks;
  sandbox: Sandbox;
  toolbox: Toolbox;
  mask(text: string): string;
  log: Logger;
}

interface Claimed {
  call: CallScope;
  tool: Tool;
  args: unknown;
  enabled: ListedTool[];
}

export async function runCall(parts: CallParts, callId: string, signal: AbortSignal): Promise<CallVerdict> {
  const { tasks, sandbox, toolbox, mask, log } = parts;
  const claimed = await tasks.transact((change) => claim(change, callId, toolbox));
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
    await finishCall(change, call, callId, result);
  });
  return { kind: 'settled' };
}

/** Claims the call if it may run now. Otherwise it has its result by the end of this change. */
async function claim(change: Change, callId: string, toolbox: Toolbox): Promise<Claimed | undefined> {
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
  const enabled = toolbox.enabledFor(await rightsOf(change.db, { id: call.taskId, chatId: call.chatId }));
  if (!enabled.some((listed) => listed.tool === tool))
    return refuse(failure(`${tool.name} is not allowed in this task.`));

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
