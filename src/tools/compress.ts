import { z } from 'zod';
import { askForCompaction } from '../tasks/compaction.ts';
import { readConversation } from '../tasks/conversations.ts';
import { defineTool, failure } from './tool.ts';

/** The share of the context window at which history is compacted. */
export const COMPACT_AT = 0.85;

export const compress = defineTool({
  name: 'compress',
  description: 'Replace old history with a summary. It is refused until the context is 85% full.',
  effect: 'idempotent',
  input: z.object({}),
  async run(_, { call, tasks }) {
    const { measured } = await readConversation(tasks.db, call.conversationId);
    const share = measured ? measured.tokens / measured.windowTokens : 0;
    if (share < COMPACT_AT) {
      return failure(
        `The context is only ${Math.floor(share * 100)}% full. Compacting now would lose detail and the cache.`,
      );
    }
    await askForCompaction(tasks.db, call.taskId, 'full');
    return 'History is compacted before your next step.';
  },
});
