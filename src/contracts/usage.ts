import { z } from 'zod';

/** What some model requests used. `costUsd` covers only those with a known price. */
export const Spending = z.object({
  requests: z.number(),
  unpricedRequests: z.number(),
  /** The whole prompts, cached tokens included. */
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  costUsd: z.number(),
});
export type Spending = z.infer<typeof Spending>;

/** How full a conversation's context window is. */
export const ContextSize = z.object({ tokens: z.number(), windowTokens: z.number() });
export type ContextSize = z.infer<typeof ContextSize>;
