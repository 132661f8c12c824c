import { z } from 'zod';
import { EFFORTS } from '../efforts.ts';
import { Event } from '../events.ts';
import { ConversationLosses } from '../losses.ts';
import { SandboxTerms } from '../projects.ts';
import { Activity, ChatMode, MAX_INSTRUCTION_CHARS, MAX_MESSAGE_CHARS, StoredFile, Submitted, Todo } from '../tasks.ts';
import { CallResult } from '../transcript.ts';
import { ContextSize } from '../usage.ts';
import { Basis, ById, Done, type EndpointTable, EventNumber, Line, Moment, Paging, pageOf } from './endpoint.ts';

export const ConversationSummary = z.object({
  id: z.uuid(),
  chatId: z.uuid(),
  /** Empty until the first message. */
  title: z.string(),
  channel: z.string(),
  /** The name of the group or topic that it is in. Null in a private chat. */
  group: z.string().nullable(),
  person: z.object({ id: z.uuid(), name: z.string() }),
  /** That of its open task, or else of its latest. Null before the first. */
  activity: Activity.nullable(),
  /** It is yours, and something was said in it since you last read it. Never in a messenger, which keeps its own count. */
  unread: z.boolean(),
  updatedAt: Moment,
  /** The folder of the service's machine that is its workspace, if any. */
  project: z.string().optional(),
});
export type ConversationSummary = z.infer<typeof ConversationSummary>;

export const ConversationDetail = ConversationSummary.extend({
  /** Null while no model is set up. */
  route: z.string().nullable(),
  mode: ChatMode,
  profile: z.string(),
  context: ContextSize.nullable(),
  openTaskId: z.uuid().nullable(),
  /** When the open task was asked for. */
  openSince: Moment.nullable(),
  /** Those of the open task. */
  todos: z.array(Todo),
  /** Set for a sub-agent's conversation, which can be read but not written to. */
  parentId: z.uuid().nullable(),
  jobs: z.array(z.object({ id: z.uuid(), command: z.string(), startedAt: Moment })),
  withheld: z.array(z.string()).describe("The `data` of its messages' buttons that would refuse you."),
});
export type ConversationDetail = z.infer<typeof ConversationDetail>;

/** They hold for the conversation's whole chat. */
const Choices = z.object({
  route: Line(300).optional(),
  mode: ChatMode.optional(),
  profile: Line(100).optional(),
  effort: z.enum(EFFORTS).optional().describe('How hard the model thinks, in place of REASONING_EFFORT.'),
  instructions: z
    .string()
    .trim()
    .max(MAX_INSTRUCTION_CHARS)
    .regex(/^[^\0]*$/, 'Leave out NUL characters.')
    .optional()
    .describe('Added to the system prompt.'),
});

const NewMessage = z
  .object({
    text: z.string().trim().max(MAX_MESSAGE_CHARS).default(''),
    fileIds: z.array(z.uuid()).max(20).default([]),
    from: z
      .enum(['web', 'terminal'])
      .default('web')
      .describe('Where a chat on a messenger is told that it was written.'),
  })
  .refine(({ text, fileIds }) => text !== '' || fileIds.length > 0, {
    message: 'Give some text or a file.',
    path: ['text'],
  });

const Idempotent = z.object({ 'idempotency-key': Line(200).min(1).optional() });

export const CallDetail = z.object({
  tool: z.string(),
  /** The tool's own arguments, also where it ran through use_tool. Null if they could not be read. */
  args: z.record(z.string(), z.unknown()).nullable(),
  /** The text that it replaces and the one that it writes, if it is an edit. */
  edit: z.object({ before: z.string(), after: z.string() }).optional(),
  result: CallResult.nullable(),
  /** While it has no result, the end of what its command has printed. */
  outputSoFar: z.string().optional(),
});
export type CallDetail = z.infer<typeof CallDetail>;

export const conversationEndpoints = {
  'GET /choices': {
    summary: 'List the models and profiles that a chat can choose, the defaults first, and its commands',
    query: z.object({ conversationId: z.uuid().optional().describe('Unless given, a new web chat.') }),
    response: z.object({
      routes: z.array(z.string()),
      profiles: z.array(z.string()),
      commands: z.array(z.object({ name: z.string(), description: z.string(), isOffered: z.boolean() })),
      maxUploadBytes: z.number(),
      /** Whether a file named voice-message, with any extension, is taken as the sender's words. */
      transcribes: z.boolean(),
    }),
  },
  'GET /conversations': {
    summary: "List conversations that have a message: your own, or for an admin everyone's",
    query: Paging.extend({
      search: Line(200).optional().describe("Looks in titles, messages, answers and files' names."),
    }),
    response: pageOf(ConversationSummary),
  },
  'GET /conversations/changes': {
    summary: 'Hear as server-sent events, each {conversationId}, whenever an entry of that list may have changed',
  },
  'POST /conversations': {
    summary: 'Start a conversation in a chat of its own',
    body: Choices.extend({
      channel: z.enum(['web', 'terminal', 'api']).default('api'),
      sandbox: SandboxTerms.optional(),
    }),
    response: ConversationDetail,
    status: 201,
  },
  'GET /conversations/:id': { summary: 'Describe a conversation', params: ById, response: ConversationDetail },
  'PATCH /conversations/:id': {
    summary: "Rename a conversation, or change its chat's model, mode, profile, effort or instructions",
    params: ById,
    body: Choices.extend({ title: Line(200).min(1).optional(), basis: Basis }),
    response: ConversationDetail,
  },
  'GET /conversations/:id/losses': {
    summary: 'Say what deleting a conversation would take with it',
    params: ById,
    response: ConversationLosses,
  },
  'DELETE /conversations/:id': {
    summary:
      'Stop its work and delete a conversation, and say what went with it. A chat of its own goes too, with its reminders and its workspace, but no project',
    params: ById,
    response: ConversationLosses,
  },
  'POST /conversations/:id/read': { summary: 'Mark a conversation as read', params: ById, response: Done },

  'GET /conversations/:id/history': {
    summary:
      'Read the latest events before a number, oldest first. There are earlier ones unless the first is number 1',
    params: ById,
    query: z.object({
      before: EventNumber.optional(),
      limit: z.coerce.number<number>().int().min(1).max(500).default(200),
    }),
    response: z.array(Event),
  },
  'GET /conversations/:id/events': {
    summary: 'Follow a conversation as server-sent events, from after an event number',
    params: ById,
    query: z.object({ after: EventNumber.default(0) }),
    headers: z.object({ 'last-event-id': EventNumber.optional() }),
  },
  'POST /conversations/:id/messages': {
    summary: 'Send a message, which joins the open task or opens one',
    params: ById,
    headers: Idempotent,
    body: NewMessage,
    response: Submitted,
    status: 202,
  },
  'POST /conversations/:id/reruns': {
    summary: 'Take back a message and all that followed it, and send another text with the same files',
    params: ById,
    headers: Idempotent,
    body: z.object({
      eventNumber: EventNumber.describe("The message's `input` event."),
      text: z.string().trim().min(1).max(MAX_MESSAGE_CHARS),
    }),
    response: Submitted,
    status: 202,
  },
  'POST /conversations/:id/uploads': {
    summary: 'Upload a file as an application/octet-stream body, to name in a message afterwards',
    params: ById,
    query: z.object({ name: Line(255).min(1) }),
    response: StoredFile,
    status: 201,
  },
  'POST /conversations/:id/presses': {
    summary: "Press one of a message's buttons",
    params: ById,
    body: z.object({ data: z.string().max(64) }),
    response: z.object({ result: z.string().describe('A few words on what came of it.') }),
  },
  'POST /conversations/:id/stop': {
    summary: "Stop every task and background job of the conversation's chat",
    params: ById,
    response: z.object({ stopped: z.boolean() }),
  },

  'GET /calls/:id': { summary: "Read a call's whole arguments and result", params: ById, response: CallDetail },
  'GET /files/:id': { summary: 'Download a file that was sent in a chat', params: ById },
} satisfies EndpointTable;
