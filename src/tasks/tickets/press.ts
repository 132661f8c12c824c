import type { Person } from '../../access/people.ts';
import { Problem } from '../../contracts/problem.ts';
import { lockUnfinishedCall } from '../calls.ts';
import type { Change } from '../change.ts';
import type { Chat } from '../chats.ts';
import { resumeTask } from '../control/pause.ts';
import { retryTask } from '../control/reopen.ts';
import { stopTask } from '../control/stop.ts';
import { submit } from '../intake/submit.ts';
import { findTicket, settleTicket } from '../outbox.ts';
import { pressOnRun } from '../reminders/presses.ts';
import type { Task } from '../task-rows.ts';
import { decide, mayDecide, NOT_ENTITLED } from './approvals.ts';
import { type Action, readPress } from './buttons.ts';
import { type Undoers, undoCall } from './undo.ts';

/** The caller holds the chat's lock. */
export interface Presser {
  change: Change;
  chat: Chat;
  person: Person;
  toolbox: Undoers;
}

/** Returns a few words for whoever pressed, or nothing if the button does not apply. A `Problem` is thrown before any change. */
export type PressHandler = (presser: Presser, id: string, argument?: string) => Promise<string | undefined>;

/** Anyone who is let in may stop a task. To set one going is to use its person's rights and money. */
function onTask(
  who: 'anyone' | 'entitled',
  act: (change: Change, task: Task, argument?: string) => Promise<string | undefined>,
): PressHandler {
  return async ({ change, chat, person }, id, argument) => {
    const task = await change.db
      .selectFrom('tasks')
      .selectAll()
      .where((eb) => eb.and({ id, chatId: chat.id }))
      .executeTakeFirst();
    if (task && who === 'entitled' && !mayDecide(person, task)) return NOT_ENTITLED;
    return task && act(change, task, argument);
  };
}

function callIn({ change, chat }: Presser, callId: string) {
  return change.db
    .selectFrom('calls')
    .innerJoin('tasks', 'tasks.id', 'calls.taskId')
    .selectAll('calls')
    .select(['chatId', 'personId'])
    .where('calls.id', '=', callId)
    .where('chatId', '=', chat.id)
    .executeTakeFirst();
}

const HANDLERS: Record<Action, PressHandler> = {
  stop: onTask('anyone', async (change, task) =>
    (await stopTask(change, task)) ? 'Stopped.' : 'That task has ended already.',
  ),

  retry: onTask('entitled', async (change, task) => {
    if (task.state !== 'failed') return `That task is ${task.state === 'open' ? 'running' : task.state} already.`;
    const { state } = await retryTask(change, task);
    if (state === 'failed') return undefined;
    return state === 'open' ? 'Trying again.' : 'It will go on after the running task.';
  }),

  continue: onTask('entitled', async (change, task, pauseId) => {
    if (!task.pause || task.pause.id !== pauseId) return undefined;
    await resumeTask(change, task, task.pause.grant);
    return 'Going on.';
  }),

  /** A chosen option counts as a message from whoever chose it. */
  async answer(presser, callId, index) {
    const { change, chat, person } = presser;
    const call = await callIn(presser, callId);
    const ticket = await findTicket(change.db, chat.id, `call/${callId}`);
    const text = ticket?.message.buttons?.[Number(index)]?.label;
    if (call?.tool !== 'ask_user' || call.result || !text) return undefined;
    if (!mayDecide(person, call)) return NOT_ENTITLED;

    await settleTicket(change, chat.id, `call/${callId}`, `${person.name} chose: ${text}`);
    await submit(change, call, {
      sourceId: `answer/${callId}`,
      personId: person.id,
      author: person.name,
      kind: 'message',
      text,
    });
    return 'Answered.';
  },

  async approve(presser, callId, choice) {
    const call = (await callIn(presser, callId)) && (await lockUnfinishedCall(presser.change, callId));
    return call && decide(presser.change, call, presser.person, choice);
  },

  async undo(presser, callId) {
    const { change, chat, person, toolbox } = presser;
    const call = await callIn(presser, callId);
    if (!call) return undefined;
    if (!mayDecide(person, call)) return NOT_ENTITLED;
    if (!(await undoCall(change, call, toolbox))) return undefined;
    await settleTicket(change, chat.id, `undo/${callId}`, `Undone by ${person.name}.`);
    return 'Undone.';
  },

  reminder: pressOnRun,
};

/** Acts on a button's data, which may be made up, and returns a few words on it. */
export async function press(presser: Presser, data: string): Promise<string> {
  const pressed = readPress(data);
  const reply = await (pressed && HANDLERS[pressed.action](presser, pressed.id, pressed.argument))?.catch(
    (error: unknown) => {
      if (error instanceof Problem) return error.message;
      throw error;
    },
  );
  return reply ?? 'That button no longer applies.';
}
