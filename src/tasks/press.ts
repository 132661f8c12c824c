import type { Person } from '../access/people.ts';
import { plain } from '../client/markdown.ts';
import { readPress } from './buttons.ts';
import type { Change } from './change.ts';
import type { Chat, Task } from './chats.ts';
import { retryTask } from './failure.ts';
import { post } from './outbox.ts';
import { resumeTask } from './pause.ts';
import { stopTask } from './stop.ts';
import { submit } from './submit.ts';

const STALE = 'That button no longer applies.';

async function retry(change: Change, task: Task): Promise<string> {
  if (task.state !== 'failed') return `That task is ${task.state === 'open' ? 'running' : task.state} already.`;
  const { state } = await retryTask(change, task);
  return state === 'open' ? 'Trying again.' : 'It will go on after the running task.';
}

/** A chosen option counts as a message from whoever chose it. */
async function answer(change: Change, chat: Chat, person: Person, callId: string, data: string): Promise<string> {
  const call = await change.db
    .selectFrom('calls')
    .innerJoin('tasks', 'tasks.id', 'calls.taskId')
    .select(['tasks.chatId', 'tasks.conversationId', 'calls.taskId'])
    .where('calls.id', '=', callId)
    .where('tasks.chatId', '=', chat.id)
    .where('result', 'is', null)
    .executeTakeFirst();
  if (!call) return STALE;

  const events = await change.db
    .selectFrom('events')
    .select('body')
    .where('taskId', '=', call.taskId)
    .orderBy('number', 'desc')
    .limit(50)
    .execute();
  const buttons = events.flatMap(({ body }) => (body.type === 'message' && body.buttons) || []);
  const text = buttons.find((button) => button.data === data)?.label;
  if (!text) return STALE;

  const { outcome } = await submit(change, call, {
    sourceId: `answer/${callId}`,
    personId: person.id,
    author: person.name,
    kind: 'message',
    text,
  });
  if (outcome === 'repeated') return STALE;
  await post(change, call, { text: `You chose: ${plain(text)}` });
  return 'Answered.';
}

/** Acts on a button's data, which may be made up, and returns a few words on it. The caller holds the chat's lock. */
export async function press(change: Change, chat: Chat, person: Person, data: string): Promise<string> {
  const pressed = readPress(data);
  if (!pressed) return STALE;
  if (pressed.action === 'answer') return answer(change, chat, person, pressed.id, data);

  const task = await change.db
    .selectFrom('tasks')
    .selectAll()
    .where('id', '=', pressed.id)
    .where('chatId', '=', chat.id)
    .executeTakeFirst();
  if (!task) return STALE;
  if (pressed.action === 'retry') return retry(change, task);
  if (pressed.action === 'continue') {
    if (!task.pause || task.pause.id !== pressed.argument) return STALE;
    await resumeTask(change, task, task.pause.grant);
    return 'Going on.';
  }
  return (await stopTask(change, task)) ? 'Stopped.' : 'That task has ended already.';
}
