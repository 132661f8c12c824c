import { z } from 'zod';
import { Button } from './channel.ts';

export const TaskState = z.enum(['queued', 'open', 'done', 'failed', 'stopped']);
export type TaskState = z.infer<typeof TaskState>;

/** Why a task is not getting on: `cause` in our words, `detail` in those of whatever refused. */
export const Trouble = z.object({
  cause: z.string(),
  detail: z.string().optional(),
  attempts: z.number(),
});
export type Trouble = z.infer<typeof Trouble>;

export const StoredFile = z.object({ id: z.uuid(), name: z.string(), sizeBytes: z.number() });
export type StoredFile = z.infer<typeof StoredFile>;

/** Something said to a chat. `text` is Markdown, or a file's caption. */
export const Outgoing = z.object({
  text: z.string(),
  buttons: z.array(Button).optional(),
  file: StoredFile.optional(),
});
export type Outgoing = z.infer<typeof Outgoing>;
