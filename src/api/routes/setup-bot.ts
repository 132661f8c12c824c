import { RefusedSettings } from '../../config/fault.ts';
import { type Changes, previewSettings, type Sources, saveSettings } from '../../config/save.ts';
import type { Settings } from '../../config/settings.ts';
import { fieldRefusal } from '../refusal.ts';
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

/** Whoever pastes a token into the set-up has not met the setting's name. */
function apiRootWith(sources: Sources, changes: Changes): string {
  try {
    return previewSettings(sources, changes).TELEGRAM_API_ROOT;
  } catch (error) {
    const fault = error instanceof RefusedSettings && error.fields.TELEGRAM_TOKEN;
    throw fault ? fieldRefusal(400, 'token', fault) : error;
  }
}

export function telegramSetupRoutes(route: Router, sources: Sources, settings: () => Settings): void {
  let known: { token: string; username: string } | undefined;

  route('POST /setup/bot', async ({ body: { token } }) => {
    const changes = { TELEGRAM_TOKEN: token };
    const bot = await askTelegram(token, apiRootWith(sources, changes));
    if ('cause' in bot) throw fieldRefusal(422, 'token', bot.cause);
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
