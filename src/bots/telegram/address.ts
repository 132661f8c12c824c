/** A chat's id, or for a topic `<chat id>/<thread id>`. General has no thread id. */
export const addressOf = (chatId: number, threadId?: number) => (threadId ? `${chatId}/${threadId}` : `${chatId}`);

export function placeAt(address: string): { chatId: number; threadId?: number } {
  const [chat, thread] = address.split('/');
  return { chatId: Number(chat), threadId: thread ? Number(thread) : undefined };
}

export const isGroup = (chatId: number) => chatId < 0;
