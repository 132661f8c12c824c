import { LINK_CODE } from '../access/keys.ts';
import { linkIdentity } from '../access/linking.ts';
import { identify } from '../access/people.ts';
import type { Toolbox } from '../agent/toolbox.ts';
import { code, plain } from '../client/markdown.ts';
import type { AgentSettings } from '../config/agent-settings.ts';
import type { Channel, Inbox, Incoming } from '../contracts/channel.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Outgoing } from '../contracts/tasks.ts';
import type { Models } from '../models/index.ts';
import { forgetReceipt, isFirstTime } from '../store/receipts.ts';
import { askingConversation, unfinishedCalls } from '../tasks/calls.ts';
import { lockChatAt, placeOfChat } from '../tasks/chats.ts';
import { openTaskIn } from '../tasks/lifecycle.ts';
import { post } from '../tasks/outbox.ts';
import { press } from '../tasks/press.ts';
import { submit } from '../tasks/submit.ts';
import type { Tasks } from '../tasks/tasks.ts';
import type { CommandContext } from './command.ts';
import { commands, runCommand } from './commands.ts';

const STALE_CODE = 'That code has expired or was used already. Get a new one in the web app.';

type Message = Extract<Incoming, { kind: 'message' }>;

async function takeMessage({ change, chat, person }: CommandContext, { sourceId, text, attachments }: Message) {
  const asking = await askingConversation(change.db, chat.id);
  const place = { chatId: chat.id, conversationId: asking ?? chat.conversationId };
  const busy = await openTaskIn(change.db, place.conversationId);
  const { outcome } = await submit(change, place, {
    sourceId,
    personId: person.id,
    author: person.name,
    kind: 'message',
    text,
    attachments,
  });
  if (asking || !busy || busy.pause || busy.awaitsChildren || outcome !== 'joined') return;

  const endsAWait = (await unfinishedCalls(change.db, busy.id)).some((call) => call.waiting);
  if (!endsAWait)
    await post(change, { ...place, taskId: busy.id }, { text: 'Got it. I will read that at my next step.' });
}

async function reply({ change, chat }: CommandContext, message: string | Outgoing | undefined): Promise<undefined> {
  if (message) await post(change, placeOfChat(chat), typeof message === 'string' ? { text: message } : message);
}

/** Returns the few words that answer a press. */
async function take(context: CommandContext, incoming: Incoming): Promise<string | undefined> {
  if (incoming.kind === 'message') return void (await takeMessage(context, incoming));
  if (!(await isFirstTime(context.change.db, incoming.sourceId))) return undefined;
  if (incoming.kind === 'declined') return reply(context, incoming.reason);
  if (incoming.kind === 'command') return reply(context, await runCommand(incoming, context));

  const [, name, argument = ''] = /^\/(\w+) ?(.*)$/.exec(incoming.data) ?? [];
  if (name) return reply(context, await runCommand({ name, argument }, context));
  return press(context, incoming.data);
}

/** The code from the web app, sent as a message or by a link that starts the bot with it. */
function linkCodeIn(incoming: Incoming): string | undefined {
  const text =
    incoming.kind === 'message'
      ? incoming.text
      : incoming.kind === 'command' && incoming.name === 'start' && incoming.argument;
  return text ? LINK_CODE.exec(text.trim())?.[0] : undefined;
}

export interface InboxParts {
  channel: Channel;
  tasks: Tasks;
  models: Models;
  toolbox: Toolbox;
  settings(): AgentSettings;
  log: Logger;
}

/** What every channel's events go through. */
export function createInbox({ channel, tasks, models, toolbox, settings, log }: InboxParts): Inbox {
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

  /** False if the code is not valid. */
  function link({ sourceId, sender, address }: Incoming, linkCode: string): Promise<boolean> {
    return tasks.transact(async (change) => {
      if (!(await isFirstTime(change.db, `link/${sourceId}`))) return true;
      const linked = await linkIdentity(change.db, { channel: channel.name, externalId: sender.id, address }, linkCode);
      if (!linked) return false;

      const chat = await lockChatAt(change, { channel: channel.name, address, personId: linked.id });
      await post(change, placeOfChat(chat), {
        text: `You are now linked to the account of ${plain(linked.name)}. Send me a task.`,
      });
      return true;
    });
  }

  return {
    commands,
    async receive(received) {
      const linkCode = linkCodeIn(received);
      if (linkCode && (await link(received, linkCode))) return undefined;

      const incoming: Incoming = linkCode ? { ...received, kind: 'declined', reason: STALE_CODE } : received;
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
        return take({ change, chat, person, models, toolbox, settings: settings() }, incoming);
      });
    },
  };
}
