import type { Generated } from 'kysely';
import type { EventState, ReminderKind, ReminderState, RunState, Source, Timing } from '../contracts/reminders.ts';
import type { Json, OptionalJson } from './columns.ts';

export interface ReminderTables {
  reminders: {
    id: string;
    chatId: string;
    personId: string;
    kind: ReminderKind;
    text: string;
    timing: Json<Timing>;
    /** Null if its timing needs none and its person had not given one. */
    zone: string | null;
    catchUp: boolean;
    state: ReminderState;
    /** The first slot that has not run. The reminder has a schedule in Temporal exactly while this is set. */
    nextAt: Date | null;
    /** Raised whenever that schedule must be written anew. */
    revision: Generated<number>;
    /** How many reminders lie between this one and a person's request. */
    generation: Generated<number>;
    madeByTaskId: string | null;
    /** The others who wrote into that task. */
    alsoFor: Generated<string[]>;
    /** Set for a trigger: a reminder that runs for its events. */
    source: OptionalJson<Source>;
    /** It snoozes what a trigger sent, so its text is a stranger's. */
    quotesEvent: Generated<boolean>;
    /** What a task can wait for it by. */
    name: string | null;
    /** How far its source has been read: a check's last output, or a place in a mailbox. */
    seen: string | null;
    /** In a row. */
    failedChecks: Generated<number>;
    /** The end of a webhook's address, and the secret that its deliveries are signed with. */
    hookToken: string | null;
    hookSecret: string | null;
    createdAt: Generated<Date>;
  };
  reminderRuns: {
    id: string;
    reminderId: string;
    dueAt: Date;
    late: Generated<boolean>;
    state: RunState;
    taskId: string | null;
    mayBeSilent: Generated<boolean>;
    /** It has had its one automatic rerun. */
    wasRerun: Generated<boolean>;
    /** When it needs looking at: to start it, to rerun it, or to say that it is still waiting. */
    checkAt: Date | null;
    /** What was sent, or why it failed. */
    outcome: string | null;
    /** The conversation whose model has yet to hear what was sent. */
    untoldIn: string | null;
    /** Its task has a conversation of its own, and speaks in the chat's current one. */
    isApart: Generated<boolean>;
    createdAt: Generated<Date>;
  };
  outsideEvents: {
    /** Rises within a reminder, as each is stored under its chat's lock. */
    id: Generated<string>;
    reminderId: string;
    sourceId: string;
    /** One line. */
    summary: string;
    /** Null once it is no longer kept. */
    content: string | null;
    state: EventState;
    runId: string | null;
    createdAt: Generated<Date>;
  };
  eventWaits: {
    taskId: string;
    reminderId: string;
    /** The task's latest wait for that reminder. It lasts until the call has a result. */
    callId: string;
    /** The last event that the task was told of. */
    toldThrough: Generated<string>;
  };
}
