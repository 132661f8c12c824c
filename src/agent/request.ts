import { type Model, ModelError, type ModelRequest, type Reply, type ReplyOptions } from '../models/model.ts';
import type { Db } from '../store/database.ts';
import type { Task } from '../tasks/chats.ts';
import { type Charge, recordCharge } from '../tasks/usage.ts';
import { tokensOfPrompt, tokensOfText, tokensOfTurns } from './tokens.ts';

/** For servers that report none, so that caps on tokens still hold. */
function estimateUsage(request: ModelRequest, { message, calls }: Reply) {
  return {
    inputTokens: tokensOfPrompt(request) + tokensOfTurns(request.turns),
    outputTokens: tokensOfText([message.text, message.reasoning, ...calls.map((call) => call.arguments)].join('')),
    cachedTokens: 0,
    cacheWriteTokens: 0,
  };
}

/** Every model request goes through here, so that each one that is paid for is on record. */
export async function requestReply(
  db: Db,
  { task, model, purpose }: { task: Task; model: Model; purpose: Charge['purpose'] },
  request: ModelRequest,
  options: ReplyOptions,
): Promise<{ reply: Reply; charge: Charge }> {
  const startedAt = performance.now();
  const about = () => ({ route: model.route, purpose, durationMs: performance.now() - startedAt });

  const reply = await model.reply(request, options).catch(async (error: unknown) => {
    if (error instanceof ModelError && error.usage) await recordCharge(db, task, { ...error.usage, ...about() });
    throw error;
  });
  const charge = { ...(reply.usage ?? estimateUsage(request, reply)), ...about() };
  await recordCharge(db, task, charge);
  return { reply, charge };
}

/** A side question with no tools and no history. */
export async function askAside(
  db: Db,
  asker: Parameters<typeof requestReply>[1],
  { text, ...question }: Pick<ModelRequest, 'system' | 'schema' | 'maxOutputTokens'> & { text: string },
  signal: AbortSignal,
): Promise<string> {
  const cacheKey = `${asker.task.conversationId}/${asker.purpose}`;
  const request: ModelRequest = { ...question, cacheKey, tools: [], turns: [{ role: 'user', text }] };
  const { reply } = await requestReply(db, asker, request, { signal, onDelta() {} });
  return reply.message.text.trim();
}

/** The JSON object in a reply, which a server that enforces no schema may have wrapped in prose or a code fence. */
export function objectIn(text: string): unknown {
  try {
    return JSON.parse(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
  } catch {
    return undefined;
  }
}
