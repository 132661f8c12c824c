import type { Channel } from '../../contracts/channel.ts';
import type { ChannelParts } from '../bot.ts';
import { Arrivals } from '../kit/arrivals.ts';
import { Connection } from '../kit/connection.ts';
import { download } from '../kit/download.ts';
import { Gateway } from './gateway.ts';
import { Intake } from './intake.ts';
import { outgoing } from './outgoing.ts';
import { openApi } from './rest.ts';

export function discordChannel({ token, apiRoot }: { token: string; apiRoot: string }, parts: ChannelParts): Channel {
  const client = openApi(token, apiRoot);
  // The SDK forgets its token at a 401, and would then blame every later failure on that.
  const api = () => {
    client.rest.setToken(token);
    return client;
  };
  const connection = new Connection(parts.log);
  const arrivals = new Arrivals(parts.log);

  return {
    name: 'discord',
    ...outgoing(api),
    download: (url, signal) => download(url, signal),
    health: () => arrivals.health(connection.health()),

    listen(inbox, signal) {
      const intake = new Intake({ ...parts, api, arrivals, inbox, signal });
      const gateway = new Gateway(token, (event) => intake.take(event));
      return connection.keep(signal, async (session) => {
        await intake.prepare();
        await gateway.run(api().rest, () => connection.up(), session);
      });
    },
  };
}
