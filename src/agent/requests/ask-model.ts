import { tokensOfText } from '../../models/cost.ts';
import {
  type Model,
  ModelError,
  type ModelRequest,
  type Reply,
  type ReplyOptions,
  type Usage,
} from '../../models/model.ts';
import { despiteOutages } from '../../store/outage.ts';
import type { Store } from '../../store/store.ts';
import { patiently } from '../../system/vigil.ts';
import { type Charge, recordCharge, type Task } from '../../tasks/index.ts';
import { jsonIn } from '../../text/json.ts';
import { tokensOfPrompt, tokensOfTurns } from '../prompt/token-counts.ts';

/** For a request that its server gave no count for, so that the caps still hold. */
function estimateUsage(request: ModelRequest, written: string) {
  const inputTokens = tokensOfPrompt(request) + tokensOfTurns(request.turns);
  return { inputTokens, outputTokens: tokensOfText(written), cachedTokens: 0, cacheWriteTokens: 0 };
}

/** Every model request goes through here, so that each one that is paid for is on record. */
export async function requestReply(
  store: Store,
  { task, model, purpose }: { task: Partial<Task>; model: Model; purpose: Charge['purpose'] },
  request: ModelRequest,
  options: ReplyOptions,
): Promise<{ reply: Reply; charge: Charge }> {
  const startedAt = performance.now();
  async function charge(usage: Usage): Promise<Charge> {
    const made = { ...usage, route: model.route, purpose, durationMs: performance.now() - startedAt };
    await despiteOutages(() => recordCharge(store, task, made));
    return made;
  }

  let streamed = '';
  const onDelta: ReplyOptions['onDelta'] = (part, text) => {
    streamed += text;
    options.onDelta(part, text);
  };
  const reply = await patiently(() => model.reply(request, { ...options, onDelta })).catch(async (error: unknown) => {
    // A reply that began is billed, even if it broke off or was stopped.
    if (error instanceof ModelError && error.usage) await charge(error.usage);
    else if (streamed) await charge(model.priced(estimateUsage(request, streamed)));
    throw error;
  });
  const written = () => streamed + reply.calls.map((call) => call.arguments).join('');
  return { reply, charge: await charge(reply.usage ?? model.priced(estimateUsage(request, written()))) };
}

/** A side question with no tools and no history. A reply that was cut short counts as empty. */
export async function askAside(
  store: Store,
  asker: Parameters<typeof requestReply>[1],
  { text, ...question }: Pick<ModelRequest, 'system' | 'schema' | 'maxOutputTokens'> & { text: string },
  signal: AbortSignal,
): Promise<string> {
  const cacheKey = `${asker.task.conversationId}/${asker.purpose}`;
  const request: ModelRequest = { ...question, cacheKey, tools: [], turns: [{ role: 'user', text }] };
  const { reply } = await requestReply(store, asker, request, { signal, onDelta() {} });
  return reply.ending === 'cut' ? '' : reply.message.text.trim();
}

/** The JSON object in a reply, which a server that enforces no schema may have wrapped in prose or a code fence. */
export function objectIn(text: string): unknown {
  return jsonIn(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
}
