import { identify, type Person } from '../access/people.ts';
import { code } from '../client/markdown.ts';
import type { Channel, Inbox, Incoming } from '../contracts/channel.ts';
import type { Logger } from '../contracts/logger.ts';
import { forgetReceipt, isFirstTime } from '../store/receipts.ts';
import { unfinishedCalls } from '../tasks/calls.ts';
import type { Change } from '../tasks/change.ts';
import { type Chat, lockChatAt, placeOfChat } from '../tasks/chats.ts';
import { post } from '../tasks/outbox.ts';
import { press } from '../tasks/press.ts';
import { submit } from '../tasks/submit.ts';
import type { Tasks } from '../tasks/tasks.ts';
import { commands, runCommand } from './commands.ts';

type Message = Extract<Incoming, { kind: 'message' }>;

async function takeMessage(change: Change, chat: Chat, person: Person, { sourceId, text, attachments }: Message) {
  const place = placeOfChat(chat);
  const submission = { sourceId, personId: person.id, kind: 'message', text, attachments } as const;
  const { taskId, outcome } = await submit(change, place, submission);
  if (outcome !== 'joined') return;

  const endsAWait = (await unfinishedCalls(change.db, taskId)).some((call) => call.waiting);
  if (!endsAWait) await post(change, { ...place, taskId }, { text: 'Got it. I will read that at my next step.' });
}

async function take(change: Change, chat: Chat, person: Person, incoming: Incoming): Promise<string | undefined> {
  if (incoming.kind === 'message') return void (await takeMessage(change, chat, person, incoming));
  if (!(await isFirstTime(change.db, incoming.sourceId))) return undefined;
  if (incoming.kind === 'press') return press(change, chat, person.id, incoming.data);

  const text = incoming.kind === 'command' ? await runCommand(incoming, { change, chat, person }) : incoming.reason;
  if (text) await post(change, placeOfChat(chat), { text });
  return undefined;
}

/** What every channel's events go through. */
export function createInbox(channel: Channel, tasks: Tasks, log: Logger): Inbox {
  /** A stranger has no chat and so no outbox. If the send fails, their next message brings another. */
  async function turnAway({ sender, address }: Incoming): Promise<void> {
    const key = `stranger/${channel.name}/${sender.id}`;
    if (!(await isFirstTime(tasks.db, key))) return;

    log.info({ channel: channel.name, senderId: sender.id }, 'Turned away someone who is not on the allow-list');
    const text = `This bot is private. Your id is ${code(sender.id)}; its owner can add that to the allow-list.`;
    for (const part of channel.split(text)) {
      if ((await channel.send(address, { part })).kind === 'later') await forgetReceipt(tasks.db, key);
    }
  }

  return {
    commands,
    async receive(incoming) {
      const person = await identify(tasks.db, channel.name, incoming.sender);
      if (!person) {
        // Not awaited, so that strangers cannot slow the polling down.
        turnAway(incoming).catch((error: unknown) => log.warn({ err: error }, 'Could not answer a stranger'));
        return undefined;
      }
      return tasks.transact(async (change) => {
        const chat = await lockChatAt(change, {
          channel: channel.name,
          address: incoming.address,
          personId: person.id,
        });
        return take(change, chat, person, incoming);
      });
    },
  };
}
