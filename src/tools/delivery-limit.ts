import type { Settings } from '../config/settings.ts';
import type { Db } from '../store/database.ts';

export type DeliverySettings = Pick<
  Settings,
  'OXIDE_CHAT_DELIVERY_MAX_FILE_SIZE_BYTES' | 'OXIDE_WEB_TASK_FILE_MAX_BYTES' | 'TELEGRAM_API_LOCAL'
>;

/** The largest file that is sent into a chat: unless it is set, the largest that Telegram takes. */
export async function maxDeliveryBytes(settings: DeliverySettings, db: Db, chatId: string): Promise<number> {
  const { channel } = await db.selectFrom('chats').select('channel').where('id', '=', chatId).executeTakeFirstOrThrow();
  const own = channel === 'web' ? settings.OXIDE_WEB_TASK_FILE_MAX_BYTES : undefined;
  return own ?? settings.OXIDE_CHAT_DELIVERY_MAX_FILE_SIZE_BYTES ?? (settings.TELEGRAM_API_LOCAL ? 2000 : 50) * 2 ** 20;
}
