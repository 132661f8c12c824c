import { z } from 'zod';
import { Button } from './channel.ts';

export const MAX_MESSAGE_CHARS = 200_000;
export const MAX_INSTRUCTION_CHARS = 50_000;

/** A `goal` asks no model, a `scheduled` task is a reminder's run, and a `compaction` has no input. */
export type TaskKind = 'user' | 'child' | 'goal' | 'scheduled' | 'compaction';

export const TaskState = z.enum(['queued', 'open', 'done', 'failed', 'stopped']);
export type TaskState = z.infer<typeof TaskState>;

/** A task's state as people see it. One that is `waiting` needs a person, or sleeps. */
export const Activity = z.enum(['queued', 'running', 'waiting', 'done', 'failed', 'stopped']);
export type Activity = z.infer<typeof Activity>;

export const Submitted = z.object({
  taskId: z.uuid(),
  /** `repeated` means that this message was sent before, and nothing changed. */
  outcome: z.enum(['opened', 'joined', 'repeated']),
});
export type Submitted = z.infer<typeof Submitted>;

/** Why a task is not getting on: `cause` in our words, `detail` in those of whatever refused. */
export interface Trouble {
  /** Of a model's fault, such as `BadKey`. */
  kind?: string;
  cause: string;
  /** The cause less why it was given up, which differs between the tasks of one incident. */
  fault?: string;
  detail?: string;
  attempts: number;
  /** The fault is of a kind that goes away by itself. */
  passing?: boolean;
}

export type CallOutcome = 'ok' | 'failed' | 'unknown' | 'not_run';

const Listed = z.object({ total: z.number(), items: z.array(z.string()).describe('The first few.') });

/** What a task and those below it really did, from the record of their calls and not from the model. */
export const Deeds = z.object({ files: Listed, failed: Listed, sent: Listed, unknown: Listed });
export type Deeds = z.infer<typeof Deeds>;

export const ForkOf = z.object({ taskId: z.uuid(), step: z.number() });
export type ForkOf = z.infer<typeof ForkOf>;

export const StoredFile = z.object({ id: z.uuid(), name: z.string(), sizeBytes: z.number() });
export type StoredFile = z.infer<typeof StoredFile>;

/** Something said to a chat. `text` is Markdown, or a file's caption. */
export const Outgoing = z.object({
  text: z.string(),
  buttons: z.array(Button).optional(),
  /** One that `isVoice` is speech, to be played in place. A picture that `isOriginal` must not be compressed. */
  file: StoredFile.extend({ isVoice: z.boolean().optional(), isOriginal: z.boolean().optional() }).optional(),
  /** Names what the buttons decide. Once it is settled, every surface shows the outcome in their place. */
  ticket: z.string().optional(),
});
export type Outgoing = z.infer<typeof Outgoing>;

/** Something that holds a task up. A `turn` is that of a task that is queued. */
export const Wait = z.object({
  kind: z.enum(['approval', 'question', 'pause', 'time', 'turn']),
  text: z.string().describe('Markdown.'),
  until: z.iso.datetime().optional(),
  buttons: z.array(Button),
});
export type Wait = z.infer<typeof Wait>;

export const ChatMode = z.enum(['agent', 'chat']);
export type ChatMode = z.infer<typeof ChatMode>;

export const Todo = z.object({
  description: z.string().min(1).max(500),
  status: z.enum(['pending', 'in_progress', 'blocked_on_user', 'completed', 'cancelled']),
});
export type Todo = z.infer<typeof Todo>;

/** A smaller model needs no trigger of its own: the history is then `full` for it. */
export type CompactionTrigger = 'full' | 'overflow' | 'asked';

/** What is remembered about a task between its steps. */
export interface Marks {
  /** Its steps and working time when it was last granted more, and that a person was there to do so. */
  stepsFrom?: number;
  workMsFrom?: number;
  attended?: 1;
  /** Its searches and page reads when it was last granted more. */
  searchesFrom?: number;
  /** It goes on although search is off. */
  withoutSearch?: 1;
  /** What had been used when it was last granted more under each cap, and for a daily one, on which day. */
  taskTokens?: number;
  taskUsd?: number;
  unpricedTokens?: number;
  dailyTokens?: number;
  dailyTokensOn?: string;
  dailyUsd?: number;
  dailyUsdOn?: string;
  /** It may go on although an unknown price defeats its own cap in dollars, or the day's. */
  unpriced?: 1;
  dailyUnpriced?: 1;
  /** How often an answer was sent back for open todos, and by the verifier. */
  continuations?: number;
  rejections?: number;
  loops?: number;
  loopCorrectedAt?: number;
  loopsAllowed?: 1;
  /** The step of the scout's next look. */
  nextLook?: number;
  overflows?: number;
  overflowStep?: number;
  compactedAt?: number;
  warnedAfterSummary?: number;
  /** Its user has agreed that it runs with no snapshot of the project. */
  noSnapshot?: 1;
  /** It was retried with many others, and its turn comes then. */
  notBeforeMs?: number;
  /** A reply that only announced its next step was sent back. */
  announced?: 1;
  /** Extensions have heard of its start. */
  extensions?: 1;
}

/** Buttons that are settled once: on a call's question or approval, on taking a call back, or on a reminder's run. */
export interface Ticket {
  kind: 'call' | 'undo' | 'reminder';
  subjectId: string;
}

export interface Pause {
  id: string;
  /** Markdown for the user. */
  report: string;
  /** The marks that Continue sets, which let the task go on. */
  grant: Marks;
  /** If given, the user's next message lets it go on too, with these. */
  grantByMessage?: Marks;
  /** An admin's way to remove the cause. The task then goes on by itself, and `grant` is for going on without. */
  remedy?: Button;
  /** The task that met a spending cap, if that is one below the paused task. */
  spenderId?: string;
}
