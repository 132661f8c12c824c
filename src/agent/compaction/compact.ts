import type { Turn } from '../../contracts/transcript.ts';
import { tokensOfText } from '../../models/cost.ts';
import { ModelError } from '../../models/model.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import { despiteOutages } from '../../store/outage.ts';
import { type Compacted, commitCompaction, type Entry, findTask } from '../../tasks/index.ts';
import { tokenCount } from '../../text/wording.ts';
import { type Situation, tellOfCompaction } from '../hooks/hook.ts';
import type { AgentParts } from '../parts.ts';
import { tokensOfPrompt, tokensOfTurn, tokensOfTurns } from '../prompt/token-counts.ts';
import { turnsAsText } from '../prompt/turns-as-text.ts';
import { recover } from '../requests/recovery.ts';
import { situationOf } from '../steps/situation.ts';
import { condense } from './condense.ts';
import { restateState } from './state.ts';

const KEPT_SHARE = 0.25;
const SUMMARY_SHARE = 0.1;
const MAX_SUMMARY_TOKENS = 4000;
const MIN_SUMMARY_TOKENS = 300;

/**
 * The newest turns that fit, which stay as they are. An earlier summary is never among them. The very last has more
 * room, `roomForLast`, since the model has yet to read it.
 */
function keptEntries({ entries, conversation }: Situation, budgetTokens: number, roomForLast: number): Entry[] {
  const older = entries.slice(0, -1).filter(({ number }) => number !== conversation.summaryTurn);
  const lastTokens = tokensOfTurns(entries.slice(-1).map(({ turn }) => turn));
  let left = older.length > 0 && lastTokens <= roomForLast ? Math.max(budgetTokens, lastTokens) : budgetTokens;
  const lastReplaced = entries.findLastIndex(({ number, turn }) => {
    left -= tokensOfTurn(turn);
    return left < 0 || number === conversation.summaryTurn;
  });
  return entries.slice(lastReplaced + 1);
}

/** Lets the model look up what the summary left out. The turns stay in Postgres whether or not this works. */
async function saveOriginals(
  { sandbox, log }: AgentParts,
  { task, nextTurn }: Situation,
  turns: Turn[],
): Promise<string[]> {
  const folder = `.holdfast/history/${task.conversationId}`;
  try {
    await sandbox.workspace(task.chatId).write(`${folder}/${nextTurn}.txt`, turnsAsText(turns));
    await sandbox.workspace(task.chatId).flush();
    return [`Its full text is in /workspace/${folder}/.`];
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    log.warn({ taskId: task.id }, `Compacted history was not copied to the workspace: ${error.message}`);
    return [];
  }
}

async function compaction(parts: AgentParts, situation: Situation, signal: AbortSignal): Promise<Compacted> {
  const { task, conversation, entries, context, prompt, nextTurn } = situation;
  const asked = task.compactionDue === 'asked';
  // After an overflow the real window is smaller than the settings say, so the history's own size sets the scale.
  const scale = Math.min(context.windowTokens - tokensOfPrompt(prompt), tokensOfTurns(entries.map(({ turn }) => turn)));
  const kept = keptEntries(situation, scale * KEPT_SHARE, task.compactionDue === 'full' ? scale / 2 : 0);
  const replaced = entries.slice(0, entries.length - kept.length);
  if (replaced.every(({ number }) => number === conversation.summaryTurn))
    return { note: asked ? { text: 'There is nothing to compact.' } : undefined };

  await tellOfCompaction(parts.hooks, situation);
  const turns = replaced.map(({ turn }) => turn);
  const budgetTokens = Math.round(Math.max(MIN_SUMMARY_TOKENS, Math.min(MAX_SUMMARY_TOKENS, scale * SUMMARY_SHARE)));
  const { text, note } = await condense(parts, situation, turns, budgetTokens, signal);
  const lead = [
    'The start of this conversation was compacted.',
    ...(await saveOriginals(parts, situation, turns)),
  ].join(' ');
  // The summary is paid for, and another attempt would pay again.
  const state = await despiteOutages(() => restateState(parts.tasks, situation, budgetTokens * 4), signal);
  const summary = [lead, text, ...state].join('\n\n');

  const tokensAfter = tokensOfPrompt(prompt) + tokensOfText(summary) + tokensOfTurns(kept.map(({ turn }) => turn));
  const done = `Compacted the conversation from about ${tokenCount(context.tokens)} tokens to ${tokenCount(tokensAfter)}.`;
  return {
    swap: {
      turn: nextTurn,
      summary,
      firstKept: kept[0]?.number ?? nextTurn,
      tokensBefore: context.tokens,
      tokensAfter,
    },
    note: note ? { sign: '⚠️', text: note } : asked ? { text: done } : undefined,
  };
}

/** Compacts the task's conversation if that is still due. Until it succeeds, nothing is dropped. */
export async function compact(parts: AgentParts, taskId: string, signal: AbortSignal): Promise<void> {
  const task = await findTask(parts.tasks, taskId);
  if (task?.state !== 'open' || !task.compactionDue) return;

  let situation: Situation | undefined;
  try {
    situation = await situationOf(parts, task);
    if (!situation) return;
    const compacted = await compaction(parts, situation, signal);
    await despiteOutages(
      () => parts.tasks.withTask(taskId, (chat, now) => commitCompaction(chat, now, compacted)),
      signal,
    );
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    await recover(parts, task, error, situation?.model.route);
  }
}
