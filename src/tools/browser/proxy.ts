// A browser's only way out: a SOCKS5 server that asks the guard about each connection. It sees every name, so
// this covers redirects, frames, workers and WebSockets alike.
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { Reach } from '../../contracts/egress.ts';
import { Problem } from '../../contracts/problem.ts';
import { openLine } from '../../network/connect.ts';
import type { Guard } from '../../network/guard.ts';
import { errorCodeOf } from '../../network/responses.ts';
import { authorityOf, bareHost, type Destination, destinationOf, proxyFor } from '../../network/routes.ts';
import { settingsInForce } from '../../network/settings.ts';
import { tryLogin } from '../../network/tunnel.ts';
import { type Barred, barred } from '../web/bounds.ts';

const NO_AUTHENTICATION = Buffer.from([5, 0]);
/** Version 5, CONNECT, reserved, to a name. Chromium sends addresses as names too. */
const CONNECT_BY_NAME = Buffer.from([5, 1, 0, 3]);
const CONNECTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const TLS_HANDSHAKE = 0x16;
const MAX_BARRED = 100;

export interface BrowserProxy extends Disposable {
  port: number;
  /** Holds the browser to `reach` from now on, its open connections too. Returns what was barred since the last time. */
  confine(reach: Reach | undefined): Barred[];
}

export async function startProxy(guard: Guard): Promise<BrowserProxy> {
  const clients = new Map<Socket, Destination | undefined>();
  const barredHosts = new Map<string, Barred>();
  let reach: Reach | undefined;

  function admits(destination: Destination): boolean {
    const bar = barred(reach, destination);
    if (bar && barredHosts.size < MAX_BARRED) barredHosts.set(bar.host, bar);
    return !bar;
  }

  async function serve(client: Socket): Promise<void> {
    const destination = await readDestination(client);
    if (client.destroyed || !admits(destination)) return void client.destroy();
    clients.set(client, destination);
    await relay(client, await openLine(destination, await guard(urlOf(destination))));
  }

  const server = createServer((client) => {
    clients.set(client, undefined);
    client.on('error', () => client.destroy()).on('close', () => clients.delete(client));
    serve(client).catch(() => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const address = server.address();
  if (typeof address !== 'object' || !address) throw new Error("The browser's proxy has no port.");
  return {
    port: address.port,
    confine(next) {
      reach = next;
      for (const [client, destination] of clients) if (destination && !admits(destination)) client.destroy();
      const found = [...barredHosts.values()];
      barredHosts.clear();
      return found;
    },
    [Symbol.dispose]() {
      server.close();
      for (const client of clients.keys()) client.destroy();
    },
  };
}

async function readDestination(client: Socket): Promise<Destination> {
  await read(client, (await read(client, 2)).readUInt8(1));
  client.write(NO_AUTHENTICATION);

  if (!CONNECT_BY_NAME.equals(await read(client, 4))) throw new Error('Not a connection to a name.');
  const name = (await read(client, (await read(client, 1)).readUInt8())).toString();
  const port = (await read(client, 2)).readUInt16BE();
  client.write(CONNECTED);

  // The route and the guard's verdict depend on whether TLS is spoken, which only Chromium's first byte tells.
  const first = await read(client, 1);
  client.unshift(first);
  // By way of a URL, so that the name that is judged is the very one that is connected to.
  return destinationOf(urlOf({ host: bareHost(name), port, isSecure: first[0] === TLS_HANDSHAKE }));
}

async function relay(client: Socket, server: Socket): Promise<void> {
  if (client.destroyed) return void server.destroy();
  client.once('close', () => server.destroy());
  // A broken connection is passed on as one: each pipeline destroys both of its ends.
  await Promise.allSettled([pipeline(client, server), pipeline(server, client)]);
}

function urlOf({ host, port, isSecure }: Destination): URL {
  return new URL(`${isSecure ? 'https' : 'http'}://${authorityOf(host, port)}`);
}

/** Chromium cannot be told why a connection failed, so it is tried once more. Throws the cause, if that fails too. */
export async function assureReachable(guard: Guard, url: URL): Promise<void> {
  const destination = destinationOf(url);
  const proxy = proxyFor(settingsInForce(), destination);
  try {
    (await openLine(destination, await guard(url))).destroy();
    // For plain http, an open line does not show that yet.
    if (proxy) await tryLogin(proxy);
  } catch (error) {
    throw error instanceof Problem
      ? error
      : new Problem(`The connection to ${url.host} failed (${errorCodeOf(error)}).`);
  }
}

async function read(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(length);
    if (bytes) return bytes;
    await once(socket, 'readable');
  }
}
