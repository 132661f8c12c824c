import type { Room } from '../../contracts/channel.ts';

/**
 * An address is a group's chat id, or for a direct chat the user's open id. For a thread, a slash and the id of its
 * first message follow.
 */
export function placeAt(address: string): { chat: string; root?: string; room?: Room } {
  const [chat = '', root] = address.split('/');
  const isGroup = !chat.startsWith('ou_');
  if (root) return { chat, root, room: { isGroup, parentAddress: chat } };
  return isGroup ? { chat, room: { isGroup } } : { chat };
}
