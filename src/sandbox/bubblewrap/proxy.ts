/**
 * sandbox-proxy RULES DESCRIPTOR...: a workspace's way out where it can have no network device. holder.py starts it in
 * the host's network, with sockets that listen in the workspace's. The first is an HTTP proxy, and each further one
 * leads to the same port of the host's loopback. It ends when its standard input does.
 */
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, createServer as createRelay, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../contracts/problem.ts';
import { isOpen, type Routes } from './routes.ts';

const [json = '', proxyDescriptor, ...portDescriptors] = process.argv.slice(2);
const routes: Routes = JSON.parse(json);

class Closed extends Error {}

/** It connects to the very address that it checked. */
async function dial({ hostname, port }: URL): Promise<Socket> {
  const { address } = await lookup(hostname, { family: 4 });
  if (address.includes(':') || !isOpen(routes, address)) {
    throw new Closed(`${hostname} is a private address, which commands may not reach.`);
  }
  const socket = connect({ host: address, port: Number(port || 80), allowHalfOpen: true });
  await once(socket, 'connect');
  return socket;
}

const statusOf = (error: unknown) => (error instanceof Closed ? 403 : 502);

/** A broken connection is passed on as one: each pipeline destroys both of its ends. */
const join = (one: Duplex, other: Duplex) => Promise.allSettled([pipeline(one, other), pipeline(other, one)]);

async function tunnel(asked: IncomingMessage, client: Duplex, early: Buffer): Promise<void> {
  client.on('error', () => client.destroy());
  try {
    const server = await dial(new URL(`http://${asked.url}`));
    client.write('HTTP/1.1 200 Connected\r\n\r\n');
    server.write(early);
    await join(client, server);
  } catch (error) {
    client.end(`HTTP/1.1 ${statusOf(error)} Refused\r\nConnection: close\r\n\r\n${messageOf(error)}\n`);
  }
}

async function forward(asked: IncomingMessage, response: ServerResponse): Promise<void> {
  try {
    const url = new URL(asked.url ?? '');
    const server = await dial(url);
    response.once('close', () => server.destroy());
    const { 'proxy-connection': _, ...headers } = asked.headers;
    const onward = request(url, { method: asked.method, headers, createConnection: () => server });
    const [answer]: IncomingMessage[] = await once(
      asked.pipe(onward).on('error', () => server.destroy()),
      'response',
    );
    if (answer) await pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
  } catch (error) {
    if (response.headersSent) response.destroy();
    else response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`);
  }
}

createServer({ requestTimeout: 0 }, forward)
  .on('connect', tunnel)
  .listen({ fd: Number(proxyDescriptor) });

for (const descriptor of portDescriptors) {
  const toHost = (client: Socket) => connect({ host: '127.0.0.1', port: client.localPort ?? 0, allowHalfOpen: true });
  createRelay({ allowHalfOpen: true }, (client) => join(client, toHost(client))).listen({ fd: Number(descriptor) });
}

process.stdin.on('end', () => process.exit()).resume();
