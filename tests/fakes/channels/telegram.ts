import { Refusal, startTelegram, type TelegramUser } from '../telegram/index.ts';
import type { FakePlatform, Seat } from './platform.ts';

export async function telegramPlatform(): Promise<FakePlatform> {
  const telegram = await startTelegram();
  const sent = (updateId: number) => ({ repeat: () => telegram.repeat(updateId) });
  const seats: TelegramUser[] = [];

  function seat(user: TelegramUser): Seat {
    seats.push(user);
    return {
      messages: user.messages,
      says: (text) => sent(user.says(text)),
      mentions: (text) => sent(user.mentions(text)),
      sends: user.sends,
      presses: user.presses,
    };
  }

  return {
    name: 'telegram',
    settings: { TELEGRAM_TOKEN: telegram.token, TELEGRAM_API_ROOT: telegram.url },
    can: { buttons: true, edits: true, filesIn: true, filesOut: true },
    // Telegram has no word for everyone. The nearest is a link that mentions each.
    everyone: '[all](tg://user?id=1001) <a href="tg://user?id=1002">all</a>',
    get pings() {
      return seats.flatMap(({ messages }) => messages.flatMap(({ html }) => html?.match(/<a href="tg:.*/) ?? []));
    },
    get refusals() {
      // After a restart the bot cannot know what a message already says.
      return telegram.refusals.filter((refusal) => !/Bad Gateway|message is not modified/.test(refusal));
    },
    userId: (number) => `${1000 + number}`,
    direct: (userId) => seat(telegram.user(Number(userId))),
    group() {
      const group = telegram.group('supergroup');
      return (userId) => seat(group.member(Number(userId)));
    },
    isConnected: () => telegram.calls.some(({ method }) => method === 'getUpdates'),
    drop: () => telegram.dropAfter('getUpdates'),
    failSends(on) {
      telegram.intercept = (method) => {
        if (on && method === 'sendMessage') throw new Refusal(502, 'Bad Gateway');
      };
    },
    expire() {},
    close: telegram.close,
  };
}
