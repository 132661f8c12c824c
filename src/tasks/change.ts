// A chat's row is the one lock for everything in it, so changes to one chat cannot deadlock.

import type { Actor } from '../access/may.ts';
import type { EventBody } from '../contracts/events.ts';
import type { Outgoing, Trouble } from '../contracts/tasks.ts';
import type { Secrets } from '../secrets/masking.ts';
import type { Handle } from '../store/store.ts';
import type { SoFar } from './events/so-far.ts';
import type { Chat, Place, Task } from './place.ts';

declare const isLocked: unique symbol;

/** Something to tell Temporal or the sandbox. Each follows from a row, so the sweeper can repeat a lost one. */
export interface Nudge {
  kind:
    | 'wake'
    | 'expect-working'
    | 'expect-waiting'
    | 'rerun'
    | 'deliver'
    | 'expect-delivered'
    | 'watch-job'
    | 'halt'
    | 'flush'
    | 'schedule'
    | 'remind';
  id: string;
}

/** An event, or a turn in a chat's life that no event records. */
type Happening =
  | EventBody
  | { type: 'session_start' }
  | { type: 'session_end' }
  | { type: 'message_sent'; text: string; error?: string };

/** What every change is subject to. */
export interface Oversight extends Pick<Secrets, 'mask' | 'maskUnfinished'> {
  /** What is said in place of a message, if anyone has a say in that. */
  review?(place: Place, message: Outgoing): Promise<Outgoing>;
  /** It is told after the commit, so a crash can keep it from hearing. */
  observe(place: Place, happening: Happening): void;
}

/** What the folders above this one do at the moments of a task. They are handed in, as this one may not import them. */
export interface Neighbours {
  /** Starts the steps of a goal that are ready, or says how it has come out. */
  advanceGoal(chat: LockedChat, goal: Task): Promise<'running' | { isDone: boolean; verdict: string }>;
  /** Whether an answer that was held for the verifier may go out. */
  releaseHold(chat: LockedChat, task: Task): Promise<boolean>;
  /** These three are for a scheduled task. The first two return false if its user is still to be told. */
  answerRun(chat: LockedChat, task: Task, text: string): Promise<boolean>;
  failRun(chat: LockedChat, task: Task, trouble: Trouble, explanation: string): Promise<boolean>;
  closeRun(chat: LockedChat, task: Task, state: 'done' | 'failed' | 'stopped'): Promise<void>;
  /** For scheduled tasks that are queued in a conversation whose task has begun a long sleep. */
  setRunsApart(chat: LockedChat, conversationId: string): Promise<void>;
  /** What reminders have sent into a conversation that its model has yet to hear of. */
  takeUntold(chat: LockedChat, conversationId: string): Promise<string | undefined>;
}

export interface Surroundings {
  oversight: Oversight;
  neighbours: Neighbours;
  soFar: SoFar;
  assureRate(personId: string): void;
}

export type Address = Pick<Chat, 'channel' | 'address' | 'personId'> &
  Partial<Pick<Chat, 'title' | 'isGroup' | 'parentAddress'>>;

/** One transaction by one actor. It can do little but lock chats. */
export interface Change extends Handle, Surroundings {
  readonly actor: Actor;
  lock(chatId: string): Promise<LockedChat>;
  /** Locks the chat that has such a row, if there is one. */
  lockChatOf(table: 'tasks' | 'calls' | 'reminders', id: string): Promise<LockedChat | undefined>;
  /** Creates the chat on first contact. With no address, each call makes one. */
  lockAt(address: Address): Promise<LockedChat>;
  nudge(kind: Nudge['kind'], id: string): void;
  /**
   * The only way to anything slow or foreign. The change is rolled back, `work` runs with no lock held, and the change
   * is made anew, in which this gives what came of the `work` with that `key`. So a key must hold no id or number that
   * the change itself makes.
   */
  outside<Result>(key: string, work: () => Promise<Result>): Result;
  /** Undoes all that `work` did if it throws, so that the change can go on. */
  attempt<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** A chat as it is now, locked within a change. Every transition takes one. */
export interface LockedChat extends Readonly<Chat>, Change {
  readonly [isLocked]: true;
  /** Children created here. The activity hands them to its workflow to start. */
  readonly births: string[];
  emit(place: Place, happening: Happening): void;
}

/** What follows a change's commit. */
export interface Aftermath {
  happenings: { place: Place; what: Happening }[];
  nudges: Nudge[];
}
