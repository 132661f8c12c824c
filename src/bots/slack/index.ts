import type { Channel } from '../../contracts/channel.ts';
import { Problem } from '../../contracts/problem.ts';
import type { ChannelParts } from '../bot.ts';
import { Arrivals } from '../kit/arrivals.ts';
import { Connection } from '../kit/connection.ts';
import { download } from '../kit/download.ts';
import { explained, REQUEST_MS, type SlackApp, webApi } from './api.ts';
import { split } from './blocks.ts';
import { Intake } from './intake.ts';
import { outgoing } from './outgoing.ts';
import { openSocket } from './socket.ts';

function explain(error: unknown): never {
  throw explained(error);
}

/** Whoever adds a file may name any address for it. The token goes only to Slack's files: at its API, it would act. */
export function isSlacks(address: string, apiRoot: string): boolean {
  const url = URL.parse(address);
  const { origin, protocol, host } = new URL(apiRoot);
  return (
    (url?.origin === origin && url.pathname.startsWith('/files-pri/')) || url?.origin === `${protocol}//files.${host}`
  );
}

export function slackChannel(app: SlackApp, { log, store }: Omit<ChannelParts, 'onSecret'>): Channel {
  const connection = new Connection(log);
  const arrivals = new Arrivals(log);

  return {
    name: 'slack',
    maxFileBytes: 2 ** 30,
    hasButtons: true,
    commandHint: 'Slack keeps the slash for itself, so type `!stop` or `/holdfast stop` for /stop, and so on.',
    split,
    ...outgoing(app),
    health: () => arrivals.health(connection.health()),

    listen(inbox, signal) {
      const intake = new Intake({ app, inbox, arrivals, log, store, signal });
      return connection.keep(signal, async (session) => {
        const { user_id: botId, bot_id } = await webApi(app, REQUEST_MS, session).auth.test().catch(explain);
        if (!botId || !bot_id) throw new Problem("SLACK_BOT_TOKEN is not a bot's token. That starts with xoxb-.");
        await intake.prepare(botId);
        await openSocket(app, session, {
          up() {
            connection.up();
            void intake.catchUp(session);
          },
          envelope: (envelope) => intake.take(envelope),
        });
      });
    },

    async *download(id, signal) {
      const { file } = await webApi(app, REQUEST_MS, signal).files.info({ file: id }).catch(explain);
      const address = file?.url_private_download ?? file?.url_private ?? '';
      if (!isSlacks(address, app.apiRoot)) throw new Problem('Slack does not hold that file itself. Upload a copy.');
      yield* download(address, signal, { authorization: `Bearer ${app.botToken}` });
    },
  };
}
