import { once } from 'node:events';
import { DWClient, type DWClientDownStream, TOPIC_ROBOT } from 'dingtalk-stream';
import type { WebSocket } from 'ws';
import type { DingTalkApi } from './api.ts';

const HANDSHAKE_MS = 15_000;
const PING_EVERY_MS = 30_000;

/**
 * The SDK's client, for one connection. Its own `connect` knows only one gateway, hides why that refused, and tries
 * again each second for ever, so it is handed the socket's address instead.
 */
class Line extends DWClient {
  async dial(url: string, signal: AbortSignal): Promise<WebSocket> {
    this.config.autoReconnect = false;
    Object.assign(this, { dw_url: url, sslopts: { handshakeTimeout: HANDSHAKE_MS } });
    const opening = this._connect();
    // There is none if the address is not a socket's.
    const socket: WebSocket | undefined = Reflect.get(this, 'socket');
    signal.addEventListener('abort', () => socket?.terminate());
    await opening;
    return Reflect.get(this, 'socket');
  }

  /** What this threw would end the process. */
  override onDownStream(data: string): void {
    try {
      super.onDownStream(data);
    } catch {
      this.emit('over', 'DingTalk sent something unreadable.');
    }
  }

  /** No more events come after this notice, although the socket stays open for a while. */
  override onSystem(frame: DWClientDownStream): void {
    super.onSystem(frame);
    if (frame.headers.topic === 'disconnect') this.emit('over', 'DingTalk asked for a new connection.');
  }
}

interface Listener {
  onOpen(): void;
  /** Resolves with whether the message may be acknowledged. */
  take(data: string): Promise<boolean>;
}

/** One connection in Stream Mode. It throws why that has ended. */
export async function stream(api: DingTalkApi, { onOpen, take }: Listener, signal: AbortSignal): Promise<void> {
  const url = await api.streamUrl(TOPIC_ROBOT, signal);
  signal.throwIfAborted();

  const line = new Line({ clientId: api.app.clientId, clientSecret: api.app.clientSecret });
  const over = Promise.withResolvers<string>();
  line.on('over', over.resolve);
  line.registerCallbackListener(TOPIC_ROBOT, async ({ headers: { messageId }, data }) => {
    if ((await take(data)) && messageId) line.socketCallBackResponse(messageId, null);
  });
  const socket = await line.dial(url, signal);
  socket.on('close', () => over.resolve('DingTalk closed it.'));
  onOpen();

  // The SDK's own pings allow 8 s, which a busy machine misses.
  const pings = setInterval(() => {
    once(socket, 'pong', { signal: AbortSignal.timeout(PING_EVERY_MS) }).catch(() =>
      over.resolve('DingTalk has stopped answering.'),
    );
    socket.ping();
  }, PING_EVERY_MS);
  const cause = await over.promise;
  clearInterval(pings);
  throw new Error(cause);
}
