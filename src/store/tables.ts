import type { Generated } from 'kysely';
import type { Check } from '../contracts/health.ts';
import type { Lesson } from '../contracts/workflows.ts';
import type { AccessTables } from './access-tables.ts';
import type { ChatTables } from './chat-tables.ts';
import type { Json } from './columns.ts';
import type { ExchangeTables } from './exchange-tables.ts';
import type { KnowledgeTables } from './knowledge-tables.ts';
import type { ReminderTables } from './reminder-tables.ts';
import type { TaskTables } from './task-tables.ts';

/** The model `closed` its browser itself. Any other end is `lost`. */
export type ScreenState = 'open' | 'closed' | 'lost';

/** Things that must happen once and have no row of their own. */
export type ReceiptKind =
  /** By a messenger's id for it: an act was taken, its reply is still owed, or its sender was told that it came. */
  | 'act'
  | 'unanswered'
  | 'acknowledgement'
  | 'link'
  /** By a hash of an update that could not be stored. */
  | 'set aside'
  /** By a hash of a chat and a day: an admin was told that a message did not reach it. */
  | 'undelivered'
  /** By its place in the outbox: a message that only says that another was not sent. */
  | 'unsent notice'
  /** By its place in the outbox and its part: the messenger took a notice about this message, so one more failure ends it. */
  | 'last try'
  /** By a day and what came of its backup: a try was begun, an admin was told of a failure, or it was given up. */
  | 'backup'
  /** By a day: an admin was told that its spending cap holds others' tasks. */
  | 'daily cap'
  /** By a day: an admin was asked to turn on search. */
  | 'search'
  /** By a call's id: its approval showed a mail that had a part with this fingerprint. */
  | `mail shown ${string}`
  /** By a call's id: an attempt took the right to end its mail's data, and what came of that. */
  | 'mail claimed'
  | 'mail sent'
  | 'mail partly sent'
  | 'mail not sent'
  /** By a person and the name of their mail account: they were told that it fails. */
  | 'mail trouble'
  | 'flood'
  | 'stranger'
  | 'confirmation'
  | 'progress note'
  /** By a task and the number of its latest event: its chat shows that it waits. */
  | 'wait shown'
  | 'stuck run';

export interface Tables extends AccessTables, ChatTables, ExchangeTables, KnowledgeTables, ReminderTables, TaskTables {
  /** One row. `claimed` is set once a home folder has the same id; `seenAt` is when a service last ran. */
  install: { id: string; claimed: boolean; seenAt: Generated<Date> };
  usage: {
    /** These five are null for what no task asked for. The root is the top of the task's tree, which may be itself. */
    taskId: string | null;
    rootId: string | null;
    conversationId: string | null;
    chatId: string | null;
    personId: string | null;
    route: string;
    purpose:
      | 'step'
      | 'compaction'
      | 'scout'
      | 'vision'
      | 'embedding'
      | 'transcription'
      | 'speech'
      | 'side request'
      | Lesson;
    inputTokens: number;
    cachedTokens: number;
    outputTokens: number;
    /** Null when the price is unknown. */
    costUsd: number | null;
    durationMs: number;
    at: Generated<Date>;
  };
  /** What each task's browser last showed. `frame` counts the images. */
  screens: {
    taskId: string;
    state: ScreenState;
    url: Generated<string>;
    frame: Generated<number>;
    image: Buffer | null;
  };
  /** The spans of a task that ended up to `sentUntil` were exported after its close at `closedAt`. */
  tracedTasks: { taskId: string; closedAt: Date; sentUntil: Date };
  leases: { name: string; holder: string; until: Date; health: Json<Check> };
  /** What is broken now. */
  alerts: {
    kind: 'model' | 'bot' | 'disk' | 'reminder';
    /** The route, the bot's name or the reminder's id. */
    subject: string;
    /** Markdown. */
    text: string;
    /** A chat that has been told by other means. */
    seenIn: string | null;
    told: Generated<boolean>;
    raisedAt: Generated<Date>;
  };
  credentials: { name: string; value: string };
  receipts: { kind: ReceiptKind; key: string; createdAt: Generated<Date> };
}
