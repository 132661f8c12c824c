import { z } from 'zod';
import { shorten } from '../client/markdown.ts';
import { duration } from '../client/wording.ts';
import { button } from '../tasks/buttons.ts';
import { unreadInputs } from '../tasks/transcript.ts';
import { sayOnce } from './say-once.ts';
import { defineTool, type ToolContext } from './tool.ts';

const MAX_WAIT_SECS = 365 * 24 * 3600;
const Text = z.string().trim().min(1);

function unread({ call, tasks }: ToolContext) {
  return unreadInputs(tasks.db, call.taskId);
}

export const askUser = defineTool({
  name: 'ask_user',
  description: 'Ask the user something that you cannot go on without, and wait for the reply.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ question: Text, options: z.array(Text).max(8).optional().describe('Shown as buttons.') }),
  subject: ({ question }) => question,
  async run({ question, options = [] }, context) {
    const { call } = context;
    const message = (await unread(context)).find(
      ({ kind, personId }) => kind === 'message' && personId === call.personId,
    );
    if (message && message.createdAt < call.claimedAt)
      return 'Not asked, because the user wrote meanwhile. Read that first.';
    if (message) return 'The user replied; their message follows.';

    const buttons = options.map((option, index) => button(shorten(option, 200), 'answer', call.id, String(index)));
    await sayOnce(context, 'question', { text: question, buttons });
    return { waiting: true };
  },
});

export const sendMessage = defineTool({
  name: 'send_message',
  description: 'Tell the user something now, and go on working.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ text: Text }),
  async run({ text }, context) {
    await sayOnce(context, 'note', { text });
    return 'Sent.';
  },
});

export const wait = defineTool({
  name: 'wait',
  description: 'Sleep for some seconds or until a time, at no cost. A message or the end of a job ends the wait early.',
  effect: 'read',
  alone: true,
  input: z
    .object({
      seconds: z.number().positive().max(MAX_WAIT_SECS).optional(),
      until: z.iso.datetime({ offset: true }).optional(),
    })
    .refine(({ seconds, until }) => (seconds === undefined) !== (until === undefined), 'Give either seconds or until.'),
  subject: ({ seconds = 0, until }) => (until ? `until ${until}` : duration(seconds * 1000)),
  async run({ seconds = 0, until }, context) {
    const startMs = context.call.claimedAt.getTime();
    const end = new Date(until ?? startMs + seconds * 1000);
    const waited = duration(Date.now() - startMs);
    if (Date.now() >= end.getTime()) return `Waited ${waited}.`;
    if ((await unread(context)).length > 0) return `The wait ended early, after ${waited}; what ended it follows.`;
    return { waiting: true, until: end };
  },
});
