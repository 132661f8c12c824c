import type { Generated } from 'kysely';
import type { Attachment } from '../contracts/channel.ts';
import type { GoalStep } from '../contracts/delegation.ts';
import type { Effort } from '../contracts/efforts.ts';
import type { Connection } from '../contracts/egress.ts';
import type { Supplement } from '../contracts/knowledge.ts';
import type { Look } from '../contracts/look.ts';
import type { Paths } from '../contracts/projects.ts';
import type {
  CallOutcome,
  CompactionTrigger,
  Marks,
  Pause,
  TaskKind,
  TaskState,
  Todo,
  Trouble,
} from '../contracts/tasks.ts';
import type { AssistantText, CallRequest, CallResult, Image, Prompt, UserTurn } from '../contracts/transcript.ts';
import type { Json, JsonWithDefault, OptionalJson } from './columns.ts';

export interface TaskTables {
  tasks: {
    id: string;
    chatId: string;
    conversationId: string;
    personId: string;
    kind: TaskKind;
    state: TaskState;
    /** Those who wrote into the work that it came from, and whose rights limit it too. */
    alsoFor: Generated<string[]>;
    /** These three are null for a task at the top. The root is the top of its tree. */
    parentId: string | null;
    rootId: string | null;
    rootConversationId: string | null;
    /** A goal's. Each of its children runs one step. */
    plan: OptionalJson<GoalStep[]>;
    stepId: string | null;
    /** What it has answered and nobody has received: a child's until it ends, or one that awaits the verifier. */
    answer: OptionalJson<string>;
    /** How a child ended, for its parent. */
    report: OptionalJson<string>;
    /** Its parent has heard how it ended. */
    reported: Generated<boolean>;
    /** It has said its piece, and goes on when its children have ended or someone writes. */
    awaitsChildren: Generated<boolean>;
    /** Its workflow was told to wait, and no wake has been owed since. */
    asleep: Generated<boolean>;
    trouble: OptionalJson<Trouble>;
    pause: OptionalJson<Pause>;
    marks: JsonWithDefault<Marks>;
    todos: OptionalJson<Todo[]>;
    /** What it had changed in the workspace when it last answered. */
    files: OptionalJson<Paths>;
    compactionDue: CompactionTrigger | null;
    /** The route that took over when the chat's own failed. */
    fallbackRoute: string | null;
    /** The task queue of the worker that holds something of it in memory, such as a browser. */
    pinnedTo: string | null;
    steps: Generated<number>;
    workMs: Generated<number>;
    workedUntil: Date | null;
    /** The workflow run that recorded the latest failure. It is kept after a reopening. */
    failedRunId: string | null;
    /** Messengers show none of its progress. */
    isQuiet: Generated<boolean>;
    /** Someone has seen its latest failure, and lets it rest. */
    dismissed: Generated<boolean>;
    createdAt: Generated<Date>;
    closedAt: Date | null;
  };
  inputs: {
    id: Generated<number>;
    sourceId: string;
    taskId: string;
    personId: string;
    /** A report is a child's. */
    kind: 'message' | 'notice' | 'report';
    text: string;
    /** What it replies to or passes on, as the model reads that. */
    quote: string | null;
    /** What lists call it, where its text was written for the model. */
    title: string | null;
    /** For a report, the child's. */
    fromConversationId: string | null;
    /** Kept in groups, where the model has to know who speaks. */
    author: string | null;
    /** Lets an edit find it. */
    ref: string | null;
    /** Until `completeAt`, further parts with the same `bundle` are added to it, and no step takes it. */
    bundle: string | null;
    completeAt: Date | null;
    attachments: OptionalJson<Attachment[]>;
    /** For the model, a line on what became of each attachment. Null until they are fetched. */
    fileNotes: OptionalJson<string[]>;
    images: OptionalJson<Image[]>;
    supplement: OptionalJson<Supplement>;
    /** Its place in the transcript. Null while it is unread. */
    turn: number | null;
    createdAt: Generated<Date>;
  };
  turns: {
    conversationId: string;
    number: number;
    taskId: string;
    /** Set on a summary: the first turn that it does not stand for. */
    keepsFrom: number | null;
    takenBack: Generated<boolean>;
    body: Json<UserTurn | AssistantText>;
  };
  /** Each that a conversation has had, once. */
  prompts: { conversationId: string; hash: string; body: Json<Prompt> };
  /** What a step sent, by reference, so that it takes the same room however long the conversation is. */
  requests: {
    taskId: string;
    step: number;
    promptHash: string;
    /** The first and the last number of each run of turns. */
    turns: number[];
    /** Null while the step has no reply. */
    replyTurn: number | null;
    route: string;
    effort: Effort | null;
    at: Date;
  };
  calls: {
    id: string;
    taskId: string;
    conversationId: string;
    turn: number;
    position: number;
    request: Json<CallRequest>;
    /** The tool that really runs: the inner one of `use_tool`. */
    tool: string;
    subject: string;
    look: Json<Look>;
    alone: boolean;
    claimedAt: Date | null;
    waiting: Generated<boolean>;
    waitsUntil: Date | null;
    result: OptionalJson<CallResult>;
    /** What `result` comes to, for queries. It stays null for a call that a fork has copied. */
    outcome: CallOutcome | null;
    /** What its tool needs to take it back, while that is on offer. */
    undo: string | null;
    /** The permission rules that made it ask for approval. */
    askedBy: OptionalJson<string[]>;
    approved: Generated<boolean>;
    /** The sandbox's epoch in which it may have written what is not known to be on disk yet. */
    unflushedIn: string | null;
    /** Those of its command that went through the proxy. */
    connections: OptionalJson<Connection[]>;
  };
  backgroundJobs: {
    id: string;
    chatId: string;
    conversationId: string;
    taskId: string;
    personId: string;
    command: string;
    state: 'running' | 'ended' | 'stopped';
    startedAt: Generated<Date>;
  };
  /** Stops that are recorded but not yet carried out: a workflow to cancel and jobs to kill. */
  halts: { id: string; chatId: string; taskId: string | null; jobIds: string[] };
}
