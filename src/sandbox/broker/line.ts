import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../contracts/logger.ts';
import { SandboxError } from '../sandbox.ts';
import type { Answer } from './operations.ts';
import { type Arguments, type BrokerSettings, type Operation, tokenFileOf } from './protocol.ts';

/** Long enough for the broker's container to be replaced. */
const PATIENCE_MS = 120_000;
const FIRST_RETRY_MS = 20;
const SLOWEST_RETRY_MS = 1000;
const KEEP_ALIVE_MS = 15_000;
const OUTAGES = /^E(NOENT|CONNREFUSED|CONNRESET|PIPE|TIMEDOUT|HOSTUNREACH|NETUNREACH|NOTFOUND|AI_AGAIN)$/;

interface SendOptions {
  signal?: AbortSignal;
  content?: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export type Line = ReturnType<typeof openLine>;

/** The way to a broker, which may be restarting. */
export function openLine(settings: BrokerSettings, log: Logger, patienceMs = PATIENCE_MS) {
  const closing = new AbortController();

  /** For an operation that may be done twice. It is tried until the broker is back. */
  function ask<Name extends Operation>(
    name: Name,
    args: Arguments<Name>,
    signal?: AbortSignal,
    input?: Uint8Array,
  ): Promise<Answer<Name>> {
    const options = { signal, content: input && [input] };
    return patiently(async () => JSON.parse(await text(await send(name, args, options))).result, signal);
  }

  /** For an operation that is sent only once, when the broker is there. Gives the answer's bytes. */
  async function* sendOnce<Name extends Operation>(
    name: Name,
    args: Arguments<Name>,
    content?: SendOptions['content'],
  ) {
    await ask('ping', {});
    let sourceFailure: unknown;
    async function* watched() {
      try {
        yield* content ?? [];
      } catch (error) {
        sourceFailure = error;
        throw error;
      }
    }
    try {
      yield* await send(name, args, { content: watched() });
    } catch (error) {
      if (sourceFailure || !isOutage(error)) throw sourceFailure ?? error;
      throw new SandboxError('The sandbox broker was cut off part-way. Check what was done before trying again.');
    }
  }

  async function patiently<T>(action: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    let deadline: number | undefined;
    for (let retryMs = FIRST_RETRY_MS; ; retryMs = Math.min(2 * retryMs, SLOWEST_RETRY_MS)) {
      try {
        return await action();
      } catch (error) {
        signal?.throwIfAborted();
        if (!isOutage(error) || closing.signal.aborted) throw error;
        if (deadline === undefined) log.warn(`Waiting for the sandbox broker: ${error.message}`);
        deadline ??= performance.now() + patienceMs;
        if (performance.now() > deadline) {
          const fix = 'Check that `serve --role sandboxd` runs. A command that had started may still be running.';
          throw new SandboxError(`The sandbox broker cannot be reached: ${error.message}. ${fix}`);
        }
        await sleep(retryMs);
      }
    }
  }

  async function send(name: Operation, args: object, { signal, content = [] }: SendOptions): Promise<IncomingMessage> {
    const { SANDBOXD_URL: url, SANDBOXD_SOCKET: socketPath } = settings;
    const headers = { authorization: `Bearer ${currentToken()}` };
    const request = (url?.startsWith('https') ? https : http)(`${url ?? 'http://sandboxd'}/v1/${name}`, {
      ...(!url && { socketPath }),
      method: 'POST',
      headers,
      signal,
    });
    request.setSocketKeepAlive(true, KEEP_ALIVE_MS);

    async function upload(): Promise<void> {
      request.write(`${JSON.stringify(args)}\n`);
      // One chunk at a time, so that a source may use its buffer again.
      for await (const chunk of content) {
        await new Promise((resolve) => request.write(chunk, resolve));
        if (request.destroyed) return;
      }
      request.end();
    }
    upload().catch((error: Error) => request.destroy(error));

    const [response]: IncomingMessage[] = await once(
      request.on('error', () => request.destroy()),
      'response',
    );
    if (response?.statusCode === 200) return response;
    const refusal = response && (await text(response));
    request.destroy();
    throw new SandboxError(refusal?.slice(0, 5000));
  }

  function currentToken(): string {
    const { SANDBOXD_TOKEN: token, SANDBOXD_SOCKET: socket } = settings;
    return token ?? (socket ? readFileSync(tokenFileOf(socket), 'utf8') : '');
  }

  return { ask, once: sendOnce, close: () => closing.abort() };
}

function isOutage(error: unknown): error is Error {
  return error instanceof Error && 'code' in error && OUTAGES.test(String(error.code));
}
