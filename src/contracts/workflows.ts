// What crosses Temporal. Histories keep all of it, so it holds ids, tool names and verdicts, and never content.

/** Installs that share a Temporal namespace must not take each other's work. */
export function taskQueueOf(installId: string): string {
  return `holdfast-${installId.slice(0, 8)}`;
}

/** Polled by the process that listens to the channel. */
export const channelQueueOf = (taskQueue: string, channel: string) => `${taskQueue}/${channel}`;

export interface TemporalPlace {
  namespace: string;
  taskQueue: string;
}

/** Where a task came from, by every id under which an operator may know it. The most familiar comes first. */
export interface Origin {
  channel: string;
  chat: string[];
  user: string[];
  /** The step that it is at, unless it may ask no model. */
  step: number | null;
}

export const CAUSE_ATTRIBUTE = { name: 'HoldfastCause', type: 'KEYWORD' } as const;

/** A worker that dies while it chooses a workflow's next activity holds that workflow up for this long. */
export const WORKFLOW_TASK_TIMEOUT = '5 seconds';

/** Says only that Postgres has something new for the workflow. */
export const WAKE_SIGNAL = 'wake';

export interface TaskOrder {
  taskId: string;
  step?: number;
  /** The run is on a service's embedded Temporal, where there is never another worker. */
  isAlone?: boolean;
}

export interface PendingCall {
  callId: string;
  tool: string;
}

/** Tasks that an activity created, whose workflows are to start as children of this one. */
export interface Births {
  children?: string[];
}

export type WaitsFor =
  | 'an answer'
  | 'an approval'
  | 'an event'
  | 'Continue'
  | 'sub-agents'
  | 'a time'
  | 'its turn'
  | 'the rest of a message';

interface Wait {
  kind: 'wait';
  waitsFor: WaitsFor;
  untilMs?: number;
}

/** What a model request came to, for operators to read. */
export interface Requested {
  taskId: string;
  step: number;
  route: string;
  inputTokens: number;
  outputTokens: number;
  costUsd?: number;
}

/** What a task's workflow does next. With a `step`, the model is expected to be asked for that one afterwards. */
export type Next = { step?: number; requested?: Requested } & (
  | { kind: 'step' }
  /** The batches run in order, and the calls of one batch side by side. */
  | { kind: 'calls'; batches: PendingCall[][] }
  | { kind: 'fetch' }
  | { kind: 'compact' }
  | (Wait & Births)
  | { kind: 'closed' }
);

export interface CallOrder {
  callId: string;
  /** The queue of a worker that was found gone, whose pin no longer holds. */
  abandon?: string;
}

export type CallVerdict = Births & { ran?: { callId: string; outcome: string; exitCode?: number } } & (
    | { kind: 'settled' }
    | Wait
    /** It has to run on the one worker that polls this queue. */
    | { kind: 'elsewhere'; taskQueue: string }
  );

export type DeliveryVerdict =
  | { kind: 'drained' }
  | { kind: 'wait'; untilMs: number }
  /** Only the process that listens to this channel can send through it. */
  | { kind: 'elsewhere'; channel: string };

/** What can be learnt from a conversation that has ended, in the order in which it is. */
export const LESSONS = ['extraction', 'reflection', 'consolidation'] as const;
export type Lesson = (typeof LESSONS)[number];
