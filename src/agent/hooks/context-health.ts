import type { Hook } from './hook.ts';

/** The warning comes this share of the window before the compaction. */
const WARNING_LEAD = 0.2;

export const contextHealth: Hook = {
  name: 'hot_context_health',
  async beforeStep({ task, conversation, context, nextTurn, settings }) {
    const threshold = settings.COMPACTION_THRESHOLD;
    const share = context.tokens / context.windowTokens;
    const summaryTurn = conversation.summaryTurn ?? 0;
    // Straight after a compaction, or a try at one, another would gain nothing.
    if (task.compactionDue || nextTurn === summaryTurn + 1 || nextTurn === task.marks.compactedAt) return undefined;
    if (share >= threshold) return { compact: true, marks: { compactedAt: nextTurn } };

    // Only a task at work can act on the warning, and it hears it once between compactions.
    if (share < threshold - WARNING_LEAD || task.steps === 0 || task.marks.warnedAfterSummary === summaryTurn)
      return undefined;
    return {
      notice: `The context is ${Math.floor(share * 100)}% full, and old history will be summarised at ${Math.round(threshold * 100)}%. Keep output short, and save what you will need to files.`,
      marks: { warnedAfterSummary: summaryTurn },
    };
  },
};
