// What Slack and Feishu have in common: an HTTP API, and a socket that pushes events until they are acknowledged.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { type WebSocket, WebSocketServer } from 'ws';

const RESEND_MS = 3000;

interface Protocol {
  answer(request: Request): Promise<Response>;
  /** Without it, the bot speaks first. */
  greet?(socket: WebSocket): void;
  /** Returns the event that the frame acknowledges, if it does. */
  hear(frame: Buffer, socket: WebSocket): { id: string; answer?: unknown } | undefined;
}

export type Pushing = Awaited<ReturnType<typeof startPushing>>;

export async function startPushing({ answer, greet, hear }: Protocol) {
  const tickets = new Set<string>();
  const unacknowledged = new Map<string, { frames(): (string | Buffer)[]; timer: NodeJS.Timeout }>();
  /** What the bot acknowledged each event with. */
  const answers = new Map<string, unknown>();

  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    // A caller may die mid-request.
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const init = { method: incoming.method, headers: incoming.headers as object, body: body.length ? body : undefined };
    const response = await answer(new Request(`${url}${incoming.url}`, init));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.bytes());
  });
  const sockets = new WebSocketServer({
    server,
    verifyClient: ({ req }) => tickets.delete(new URL(req.url, url).searchParams.get('ticket')),
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const open = () => [...sockets.clients].findLast((socket) => socket.readyState === socket.OPEN);
  function offer(id: string) {
    for (const frame of unacknowledged.get(id).frames()) open()?.send(frame);
  }

  sockets.on('connection', (socket) => {
    socket.on('error', () => socket.terminate());
    socket.on('message', (frame: Buffer) => {
      const heard = hear(frame, socket);
      if (!heard) return;
      clearInterval(unacknowledged.get(heard.id)?.timer);
      unacknowledged.delete(heard.id);
      answers.set(heard.id, heard.answer);
    });
    const catchUp = () => [...unacknowledged.keys()].forEach(offer);
    if (!greet) return socket.once('message', catchUp);
    greet(socket);
    catchUp();
  });

  return {
    url,
    answers,
    unacknowledged: () => [...unacknowledged.keys()],
    isConnected: () => open() !== undefined,
    sendRaw: (frame: string) => open()?.send(frame),

    /** It can be dialled once. */
    socketUrl(query = '') {
      const ticket = crypto.randomUUID();
      tickets.add(ticket);
      return `${url.replace('http', 'ws')}/link?ticket=${ticket}${query}`;
    },

    /** The real services wait minutes between the later tries, and give up in the end. */
    push(id: string, frames: () => (string | Buffer)[]) {
      unacknowledged.set(id, { frames, timer: setInterval(offer, RESEND_MS, id).unref() });
      offer(id);
    },

    /** A press or a slash command is offered once. */
    pushOnce(frames: (string | Buffer)[]) {
      for (const frame of frames) open()?.send(frame);
    },

    drop() {
      for (const socket of sockets.clients) socket.terminate();
    },

    async close() {
      for (const { timer } of unacknowledged.values()) clearInterval(timer);
      for (const socket of sockets.clients) socket.terminate();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
