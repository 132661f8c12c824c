import { z } from 'zod';
import { Layout } from '../layout.ts';

export const Thinking = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal('redacted_thinking'), data: z.string() }),
]);

/** Thinking blocks are signed for everything that came before them. `prefix` is our digest of that. */
export const Opaque = z.object({ prefix: z.string(), layout: Layout });
