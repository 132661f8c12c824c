import { z } from 'zod';
import { TaskState } from './tasks.ts';

export const MAX_MESSAGE_CHARS = 200_000;

export const Problem = z.object({ error: z.string() });

export const NewConversation = z.object({ channel: z.enum(['web', 'terminal', 'api']).default('api') });

export const ConversationRef = z.object({ id: z.uuid() });
export type ConversationRef = z.infer<typeof ConversationRef>;

export const NewMessage = z.object({ text: z.string().trim().min(1).max(MAX_MESSAGE_CHARS) });
export type NewMessage = z.infer<typeof NewMessage>;

export const Submitted = z.object({
  taskId: z.uuid(),
  /** `repeated` means that this idempotency key was used before, and nothing changed. */
  outcome: z.enum(['opened', 'joined', 'repeated']),
});
export type Submitted = z.infer<typeof Submitted>;

export const TaskRef = z.object({ id: z.uuid(), state: TaskState });
export type TaskRef = z.infer<typeof TaskRef>;

/** `data` is that of a button in one of the conversation's messages. */
export const Press = z.object({ data: z.string().max(64) });

export const Pressed = z.object({ result: z.string() });

/** False if nothing was running. */
export const Stopped = z.object({ stopped: z.boolean() });
