import { previewSettings, type Sources, saveSettings } from '../../config/save.ts';
import type { Settings } from '../../config/settings.ts';
import { Refusal } from '../refusal.ts';
import type { Router } from '../router.ts';

const PATIENCE_MS = 10_000;

async function askTelegram(token: string, root: string): Promise<{ username: string } | { cause: string }> {
  const { BotApi, TelegramError } = await import('../../bots/telegram/bot-api.ts');
  try {
    return await new BotApi(token, root).call('getMe', {}, PATIENCE_MS);
  } catch (error) {
    if (!(error instanceof TelegramError)) throw error;
    const isUnknown = error.code === 401 || error.code === 404;
    return { cause: isUnknown ? 'Telegram does not know this token. Copy it again from @BotFather.' : error.message };
  }
}

export function botRoutes(route: Router, sources: Sources, settings: () => Settings): void {
  let known: { token: string; username: string } | undefined;

  route('POST /setup/bot', async ({ body: { token } }) => {
    const changes = { TELEGRAM_TOKEN: token };
    const bot = await askTelegram(token, previewSettings(sources, changes).TELEGRAM_API_ROOT);
    if ('cause' in bot) throw new Refusal(422, bot.cause);
    saveSettings(sources, changes);
    known = { token, username: bot.username };
    return { username: bot.username };
  });

  route('GET /bot', async () => {
    const { TELEGRAM_TOKEN: token, TELEGRAM_API_ROOT } = settings();
    if (!token) return { configured: false };
    if (known?.token !== token) {
      const bot = await askTelegram(token, TELEGRAM_API_ROOT);
      known = 'cause' in bot ? undefined : { token, username: bot.username };
    }
    return { configured: true, username: known?.username };
  });
}
