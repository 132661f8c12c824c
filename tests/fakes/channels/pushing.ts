// What Slack and Feishu have in common: an HTTP API, and a socket that pushes events until they are acknowledged.
import type { WebSocket } from 'ws';
import { loopback } from './loopback.ts';

const RESEND_MS = 3000;

interface Protocol {
  answer(request: Request): Promise<Response>;
  /** Without it, the bot speaks first. */
  greet?(socket: WebSocket): void;
  /** Returns the event that the frame acknowledges, if it does. */
  hear(frame: Buffer, socket: WebSocket): { id: string; answer?: unknown } | undefined;
}

export async function startPushing({ answer, greet, hear }: Protocol) {
  const tickets = new Set<string>();
  const unacknowledged = new Map<string, { frames(): (string | Buffer)[]; timer: NodeJS.Timeout }>();
  /** What the bot acknowledged each event with. */
  const answers = new Map<string, unknown>();

  const { url, sockets, close } = await loopback(answer, attend, (ticket) => tickets.delete(ticket));

  const open = () => [...sockets].findLast((socket) => socket.readyState === socket.OPEN);
  function offer(id: string) {
    for (const frame of unacknowledged.get(id).frames()) open()?.send(frame);
  }

  function attend(socket: WebSocket) {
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
  }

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
      for (const socket of sockets) socket.terminate();
    },

    async close() {
      for (const { timer } of unacknowledged.values()) clearInterval(timer);
      await close();
    },
  };
}
