import type { Settings } from '../config/settings.ts';

export type DeliverySettings = Pick<Settings, 'OXIDE_CHAT_DELIVERY_MAX_FILE_SIZE_BYTES' | 'TELEGRAM_API_LOCAL'>;

/** The largest file that is sent into a chat: unless it is set, the largest that Telegram takes. */
export function maxDeliveryBytes(settings: DeliverySettings): number {
  return settings.OXIDE_CHAT_DELIVERY_MAX_FILE_SIZE_BYTES ?? (settings.TELEGRAM_API_LOCAL ? 2000 : 50) * 2 ** 20;
}
