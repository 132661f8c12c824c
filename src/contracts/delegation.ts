import { z } from 'zod';
import { Activity } from './tasks.ts';

export const GoalStep = z.object({
  id: z.string().regex(/^[\w.-]{1,40}$/, 'Use up to 40 letters, digits, dots, dashes and underscores.'),
  task: z.string().trim().min(1).max(50_000),
  /** The steps whose results it needs. */
  after: z.array(z.string()).max(50).default([]),
});
export type GoalStep = z.infer<typeof GoalStep>;

/** A task somewhere below the top of its tree. */
export const Descendant = z.object({
  childId: z.uuid(),
  parentId: z.uuid(),
  conversationId: z.uuid(),
  /** For a goal's child, the id of its step. */
  handle: z.string(),
  label: z.string(),
  activity: Activity,
  /** The call that it is in, or why it is not getting on. */
  doing: z.string(),
  /** Only a goal has one. */
  plan: z.array(GoalStep).optional(),
});
export type Descendant = z.infer<typeof Descendant>;

/** What makes a conversation a sub-agent's or a goal's. It is fixed when that is created. */
export interface Delegate {
  /** The id that its parent knows it by, such as `sub-1`. */
  handle: string;
  /** A line on what it is for. */
  label: string;
  /** 1 under a task that a person gave. A goal has that of whoever started it. */
  depth: number;
  /** The named agents from the top down to this one. */
  lineage: string[];
  persona?: string;
  model?: string;
  /** It has no other, whatever the chat's profile comes to allow. */
  tools: string[];
}
