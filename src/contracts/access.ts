import { z } from 'zod';

/** From the fewest rights to the most. */
export const Role = z.enum(['member', 'manager', 'admin']);
export type Role = z.infer<typeof Role>;

export const PROMPT_MODES = ['full', 'minimal', 'none'] as const;
export const NARRATIONS = ['quiet', 'brief', 'detailed'] as const;

/** What a call works on, for permission rules to match. Paths are as the model wrote them. */
export interface Touches {
  commands?: string[];
  paths?: string[];
  hosts?: string[];
}

export const Profile = z.object({
  /** Added to the system text. */
  persona: z.string().optional(),
  /** A route. */
  model: z.string().optional(),
  promptMode: z.enum(PROMPT_MODES).optional(),
  narration: z.enum(NARRATIONS).optional(),
  disabledHooks: z.array(z.string()).optional(),
  /** If given, no other tool is enabled. */
  allowedTools: z.array(z.string()).optional(),
  blockedTools: z.array(z.string()).optional(),
  /** The tools offered to the model directly, in place of the usual ones. */
  coreTools: z.array(z.string()).optional(),
});
export type Profile = z.infer<typeof Profile>;
