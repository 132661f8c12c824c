// The one path for every trigger.
import { plain } from '../../client/markdown.ts';
import { tokenCount } from '../../client/wording.ts';
import type { Turn } from '../../contracts/transcript.ts';
import { ModelError } from '../../models/model.ts';
import { SandboxError } from '../../sandbox/sandbox.ts';
import { lockTask } from '../../tasks/chats.ts';
import { type Compacted, commitCompaction } from '../../tasks/compaction.ts';
import type { Entry } from '../../tasks/transcript.ts';
import { clip, turnsAsText } from '../as-text.ts';
import type { AgentParts } from '../parts.ts';
import { askAside } from '../request.ts';
import { type Situation, situationOf } from '../situation.ts';
import { tokensOfPrompt, tokensOfText, tokensOfTurn, tokensOfTurns } from '../tokens.ts';
import { attemptsOf, recover } from '../trouble.ts';
import { restateState } from './state.ts';
import { strategies } from './strategies.ts';

const KEPT_SHARE = 0.25;
const SUMMARY_SHARE = 0.1;
const MAX_SUMMARY_TOKENS = 4000;
const MIN_SUMMARY_TOKENS = 300;
const ATTEMPTS_BEFORE_EXTRACTS = 3;

/** The newest turns that fit, which stay as they are. An earlier summary is never among them. */
function keptEntries({ entries, conversation }: Situation, budgetTokens: number): Entry[] {
  let left = budgetTokens;
  const lastReplaced = entries.findLastIndex(({ number, turn }) => {
    left -= tokensOfTurn(turn);
    return left < 0 || number === conversation.summaryTurn;
  });
  return entries.slice(lastReplaced + 1);
}

/** Waiting, or mending an account or a setting, keeps more than extracts would. */
function callsForExtracts(error: ModelError, attempts: number): boolean {
  if (error.kind === 'Unavailable') return attempts >= ATTEMPTS_BEFORE_EXTRACTS;
  return error.kind === 'Overflow' || error.kind === 'BadRequest' || error.kind === 'BadHistory';
}

async function condense(
  { tasks, models }: AgentParts,
  situation: Situation,
  turns: Turn[],
  budgetTokens: number,
  signal: AbortSignal,
) {
  const { task, settings } = situation;
  const model = models.get(models.routeFor('compaction') ?? situation.model.route);
  try {
    const text = await strategies[settings.COMPACTION_STRATEGY](turns, budgetTokens, {
      windowTokens: model.contextWindowTokens,
      ask: (question) => askAside(tasks.db, { task, model, purpose: 'compaction' }, question, signal),
    });
    // A model that ignores its word limit must not fill the window again.
    return { text: clip(text, budgetTokens * 8) };
  } catch (error) {
    if (!(error instanceof ModelError && callsForExtracts(error, attemptsOf(task)))) throw error;
    const note = `⚠️ Old history could not be summarised. ${plain(error.message)} I go on with extracts from it; the whole is still stored.`;
    return { text: await strategies.extractive(turns, budgetTokens), note };
  }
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
    return [`Its full text is in /workspace/${folder}/.`];
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    log.warn({ taskId: task.id }, `Compacted history was not copied to the workspace: ${error.message}`);
    return [];
  }
}

async function compaction(parts: AgentParts, situation: Situation, signal: AbortSignal): Promise<Compacted> {
  const { conversation, entries, context, prompt, nextTurn } = situation;
  const asked = conversation.compactionDue === 'asked';
  // After an overflow the real window is smaller than the settings say, so the history's own size sets the scale.
  const scale = Math.min(context.windowTokens - tokensOfPrompt(prompt), tokensOfTurns(entries.map(({ turn }) => turn)));
  const kept = keptEntries(situation, scale * KEPT_SHARE);
  const replaced = entries.slice(0, entries.length - kept.length);
  if (replaced.every(({ number }) => number === conversation.summaryTurn))
    return { note: asked ? 'There is nothing to compact.' : undefined };

  const turns = replaced.map(({ turn }) => turn);
  const budgetTokens = Math.round(Math.max(MIN_SUMMARY_TOKENS, Math.min(MAX_SUMMARY_TOKENS, scale * SUMMARY_SHARE)));
  const { text, note } = await condense(parts, situation, turns, budgetTokens, signal);
  const lead = [
    'The start of this conversation was compacted.',
    ...(await saveOriginals(parts, situation, turns)),
  ].join(' ');
  const summary = [lead, text, ...(await restateState(parts.tasks.db, situation, budgetTokens * 4))].join('\n\n');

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
    note: note ?? (asked ? done : undefined),
  };
}

/** Compacts the task's conversation if that is still due. Until it succeeds, nothing is dropped. */
export async function compact(parts: AgentParts, taskId: string, signal: AbortSignal): Promise<void> {
  const task = await parts.tasks.transact((change) => lockTask(change, taskId));
  if (task?.state !== 'open') return;
  try {
    const situation = await situationOf(parts, task);
    if (!situation?.conversation.compactionDue) return;
    const compacted = await compaction(parts, situation, signal);
    await parts.tasks.transact((change) => commitCompaction(change, taskId, compacted));
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    await recover(parts, taskId, error);
  }
}
