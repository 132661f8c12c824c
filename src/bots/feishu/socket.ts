import { type EventDispatcher, WSClient } from '@larksuiteoapi/node-sdk';
import { Problem } from '../../contracts/problem.ts';
import { NO_LOG } from '../kit/no-log.ts';
import { pause } from '../kit/waiting.ts';
import type { FeishuApp } from './api.ts';

const HANDSHAKE_MS = 15_000;
const PONG_SECONDS = 30;
const LOOK_EVERY_MS = 250;
/** The SDK's words for an endpoint that is forbidden, or does not know the app. */
const REFUSED = /code=(403|514)\b/;

/**
 * One long connection, until it drops or `signal` aborts. Left to reconnect by itself, the SDK waits minutes and may
 * give up for good. With that turned off it tells nobody of a drop, so it is asked.
 */
export async function openSocket(
  app: FeishuApp,
  eventDispatcher: EventDispatcher,
  signal: AbortSignal,
  onReady: () => void,
): Promise<void> {
  signal.throwIfAborted();
  let failure: string | undefined;
  const socket = new WSClient({
    ...app,
    logger: NO_LOG,
    autoReconnect: false,
    handshakeTimeoutMs: HANDSHAKE_MS,
    wsConfig: { pingTimeout: PONG_SECONDS },
    onReady,
    onError({ message }) {
      failure = message;
    },
  });

  await socket.start({ eventDispatcher });
  const isAlive = () => ['connecting', 'connected'].includes(socket.getConnectionStatus().state);
  while (isAlive() && !signal.aborted) await pause(LOOK_EVERY_MS, signal);
  socket.close({ force: true });

  if (failure && REFUSED.test(failure)) throw new Problem(`Feishu refused the long connection (${failure}).`);
  if (failure) throw new Error(failure);
}
