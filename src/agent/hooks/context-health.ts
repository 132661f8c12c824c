import { COMPACT_AT } from '../../tools/compress.ts';
import type { Hook } from './hook.ts';

const WARN_AT = 0.65;

export const contextHealth: Hook = {
  name: 'hot_context_health',
  async beforeStep({ task, conversation, context, nextTurn }) {
    const share = context.tokens / context.windowTokens;
    const summaryTurn = conversation.summaryTurn ?? 0;
    // Straight after a compaction, or a try at one, another would gain nothing.
    if (task.compactionDue || nextTurn === summaryTurn + 1 || nextTurn === task.marks.compactedAt) return undefined;
    if (share >= COMPACT_AT) return { compact: true, marks: { compactedAt: nextTurn } };

    // Only a task at work can act on the warning, and it hears it once between compactions.
    if (share < WARN_AT || task.steps === 0 || task.marks.warnedAfterSummary === summaryTurn) return undefined;
    return {
      notice: `The context is ${Math.floor(share * 100)}% full, and old history will be summarised at 85%. Keep output short, and save what you will need to files.`,
      marks: { warnedAfterSummary: summaryTurn },
    };
  },
};
