import type { Room } from '../../contracts/channel.ts';

/** A conversation's id, and for a thread a slash and the timestamp of the message that it hangs on. */
export function placeOf(channel: string, thread?: string): { address: string; room?: Room } {
  const isGroup = !channel.startsWith('D');
  if (thread) return { address: `${channel}/${thread}`, room: { isGroup, parentAddress: channel } };
  return isGroup ? { address: channel, room: { isGroup } } : { address: channel };
}

export function targetOf(address: string): { channel: string; thread_ts?: string } {
  const [channel = '', thread_ts] = address.split('/');
  return { channel, thread_ts };
}
