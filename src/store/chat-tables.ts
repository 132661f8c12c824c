import type { Generated } from 'kysely';
import type { Delegate } from '../contracts/delegation.ts';
import type { Effort } from '../contracts/efforts.ts';
import type { EventBody } from '../contracts/events.ts';
import type { ChatMode, ForkOf, Outgoing, Ticket } from '../contracts/tasks.ts';
import type { Prompt } from '../contracts/transcript.ts';
import type { ContextSize } from '../contracts/usage.ts';
import type { Json, JsonWithDefault, OptionalJson } from './columns.ts';

export interface ChatTables {
  chats: {
    id: string;
    /** A bot's name, or `web` or `terminal`. */
    channel: string;
    /** Null where people read the events and nothing is sent: a terminal, a web chat. */
    address: string | null;
    personId: string;
    /** A group's or a topic's name. */
    title: string | null;
    isGroup: Generated<boolean>;
    /** It has one conversation for good. */
    isPermanent: Generated<boolean>;
    /** For a topic, the address of the chat that it is in. */
    parentAddress: string | null;
    /** Chosen with /model. It outranks the profile's. */
    route: string | null;
    routeIsUnlisted: Generated<boolean>;
    mode: Generated<ChatMode>;
    /** It outranks REASONING_EFFORT. */
    effort: Effort | null;
    /** Added to the system prompt. */
    instructions: string | null;
    rules: JsonWithDefault<string[]>;
    /** Set if the chat is a fork of that step. It is under the policy of the bot of the chat that it came from. */
    fork: OptionalJson<ForkOf & { channel: string; isGroup: boolean }>;
    /** Mail or a calendar has been read here, so its network is guarded. */
    hasReadAccounts: Generated<boolean>;
    /** The current one. */
    conversationId: string;
    createdAt: Generated<Date>;
  };
  conversations: {
    id: string;
    chatId: string;
    /** Both are set for a sub-agent or a goal. */
    parentId: string | null;
    delegate: OptionalJson<Delegate>;
    title: Generated<string>;
    prompt: OptionalJson<Prompt>;
    /** The model sees the turn `summaryTurn`, if there is one, and then the others from `firstTurn` on. */
    firstTurn: Generated<number>;
    summaryTurn: number | null;
    /** The provider's count for the latest request, which held the turns before `beforeTurn`, and with its reply. */
    measured: OptionalJson<ContextSize & { promptTokens: number; beforeTurn: number }>;
    /** It has read text that strangers may have written. */
    holdsOutside: Generated<boolean>;
    eventCount: Generated<number>;
    updatedAt: Generated<Date>;
    /** When something was last said to the user. */
    saidAt: Date | null;
    createdAt: Generated<Date>;
  };
  reads: { conversationId: string; personId: string; at: Generated<Date> };
  events: {
    conversationId: string;
    number: number;
    taskId: string | null;
    body: Json<EventBody>;
    /** What a search looks in. */
    words: string | null;
    at: Generated<Date>;
  };
  files: { id: string; chatId: string; name: string; sizeBytes: Generated<number>; createdAt: Generated<Date> };
  /** The conversations that show a file. It is kept for as long as there is one. */
  fileUses: { fileId: string; conversationId: string };
  fileChunks: { fileId: string; number: number; bytes: Uint8Array };
  outbox: {
    id: Generated<number>;
    chatId: string;
    conversationId: string;
    taskId: string | null;
    message: Json<Outgoing>;
    state: Generated<'pending' | 'sent' | 'failed'>;
    /** The earlier message that this one is an edit of. */
    replaces: number | null;
    /** What its buttons decided, which is all that it adds to that one. */
    outcome: OptionalJson<string>;
    /** The channel's name for its last part, once that is sent. */
    ref: string | null;
    /** Where its buttons became numbered choices, the first number and the last. */
    firstChoice: number | null;
    lastChoice: number | null;
    partsSent: Generated<number>;
    attempts: Generated<number>;
    notBefore: Date | null;
    cause: string | null;
    createdAt: Generated<Date>;
  };
  /** Messages whose buttons are still to be settled. */
  tickets: {
    chatId: string;
    name: string;
    /** What its buttons decide about. */
    kind: Ticket['kind'];
    subjectId: string;
    conversationId: string;
    taskId: string | null;
    outboxId: number | null;
    message: Json<Outgoing>;
  };
  /** Status messages that still await their last edit. */
  statusMessages: { taskId: string; ref: string };
}
