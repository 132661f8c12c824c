import type { WebClient } from '@slack/web-api';
import type { Inbox } from '../../contracts/channel.ts';
import type { Logger } from '../../contracts/logger.ts';
import type { Arrivals } from '../kit/arrivals.ts';
import { lookUps } from '../kit/look-ups.ts';
import { causeOf } from '../kit/waiting.ts';
import { targetOf } from './address.ts';
import { refusalIn, type SlackApp, webApi } from './api.ts';
import { escaped } from './blocks.ts';
import { Message } from './content.ts';
import { Payload, toAct, type Workspace } from './incoming.ts';
import type { Envelope } from './socket.ts';

/** Slack sends an event again unless it is acknowledged within 3 s. */
const LOOK_UP_MS = 2000;
const NOT_HERE = 'I cannot write here. Invite me to this channel, or send me a direct message.';

function directory(api: WebClient, log: Logger): Omit<Workspace, 'botId' | 'commands'> {
  const { attempt, remembered } = lookUps(log);
  const names = remembered(async (id) => {
    const { user } = await api.users.info({ user: id });
    return user?.profile?.display_name || user?.real_name || user?.name;
  });
  return {
    nameOf: async (id) => (await names(id)) ?? id,
    titleOf: remembered(async (id) => {
      const { channel } = await api.conversations.info({ channel: id });
      return channel?.is_mpim ? 'a group message' : `#${channel?.name}`;
    }),
    findMessage: (channel, ts) =>
      attempt(async () => Message.parse((await api.conversations.replies({ channel, ts, limit: 1 })).messages?.[0])),
  };
}

/** A slash command comes from anywhere in the workspace, also from where no answer could follow. */
function isOutOfReach(api: WebClient, channel: string): Promise<boolean> {
  return api.conversations.info({ channel }).then(
    (found) => found.channel?.is_member === false,
    (error: unknown) => refusalIn(error) === 'channel_not_found',
  );
}

interface Parts {
  app: SlackApp;
  inbox: Inbox;
  arrivals: Arrivals;
  log: Logger;
}

/** Returns what takes each envelope in, and acknowledges it once it is stored. */
export function intake({ app, inbox, arrivals, log }: Parts, signal: AbortSignal) {
  const api = webApi(app, LOOK_UP_MS, signal);
  const known = { ...directory(api, log), commands: inbox.commands.map(({ name }) => name) };

  async function take({ body, ack }: Envelope, botId: string): Promise<void> {
    const payload = Payload.safeParse(body).data;
    if (!payload) return ack();

    let answer = () => ack();
    async function store(payload: Payload) {
      if (payload.kind === 'slashed' && (await isOutOfReach(api, payload.channel))) {
        answer = () => ack({ text: NOT_HERE });
        return;
      }
      const act = await toAct(payload, { ...known, botId });
      const words = act && (await inbox.receive(act));
      if (!words) return;
      const flash = { ...targetOf(act.address), user: act.sender.id, text: escaped(words) };
      answer = async () => void (await Promise.all([ack(), api.chat.postEphemeral(flash)]));
    }
    if (await arrivals.take(payload.channel, () => store(payload), signal)) await answer();
  }

  return (envelope: Envelope, botId: string) =>
    void take(envelope, botId).catch((error: unknown) => log.debug(`An event was not answered. ${causeOf(error)}`));
}
