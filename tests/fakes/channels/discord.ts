import { Refusal, startDiscord } from '../discord/index.ts';
import type { FakePlatform } from './platform.ts';

export async function discordPlatform(): Promise<FakePlatform> {
  const discord = await startDiscord();
  return {
    name: 'discord',
    settings: { DISCORD_TOKEN: discord.token, DISCORD_API_ROOT: discord.apiRoot },
    can: { buttons: true, edits: true, filesIn: true, filesOut: true },
    everyone: `@everyone @here <@&${discord.state.guild}>`,
    pings: discord.state.pings,
    refusals: discord.refusals,
    userId: (number) => `${800_000_000_000_000_000n + BigInt(number)}`,
    direct: (userId) => discord.user(userId),
    group() {
      const channel = discord.channel();
      return (userId) => discord.user(userId, channel);
    },
    isConnected: discord.gateway.isConnected,
    drop: discord.gateway.drop,
    failSends(on) {
      discord.intercept = (route) =>
        on && route === 'POST /channels/:/messages' ? new Refusal(502, 0, 'Bad Gateway') : undefined;
    },
    expire: discord.gateway.forgetSession,
    close: discord.close,
  };
}
