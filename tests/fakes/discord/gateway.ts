import type { Server } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';

const MESSAGE_CONTENT = 1 << 15;
const GUILD_MESSAGES = 1 << 9;
const DIRECT_MESSAGES = 1 << 12;

interface Session {
  id: string;
  intents: number;
  events: { op: 0; t: string; s: number; d: unknown }[];
  socket?: WebSocket;
}

/** Events go to the latest session, which keeps them for a resume. With no session they are lost. */
export function gatewayOn(server: Server, { token, greeting, refusals }) {
  const sockets = new WebSocketServer({ server });
  let session: Session | undefined;

  const gateway = {
    allowsContent: true,
    /** "identify" or "resume", for each that was accepted. */
    logins: [] as string[],
    dials: 0,
    isConnected: () => session?.socket !== undefined,

    dispatch(t: string, d) {
      const needed = t.startsWith('MESSAGE_') ? (d.guild_id ? GUILD_MESSAGES : DIRECT_MESSAGES) : 0;
      if (!session || (session.intents & needed) !== needed) return;
      const event = { op: 0 as const, t, s: session.events.length + 1, d };
      session.events.push(event);
      session.socket?.send(JSON.stringify(event));
    },

    drop() {
      for (const socket of sockets.clients) socket.terminate();
      if (session) session.socket = undefined;
    },

    /** As after some minutes with no connection. */
    forgetSession() {
      gateway.drop();
      session = undefined;
    },
  };

  function identify(socket: WebSocket, { intents, properties }) {
    if (!Number.isInteger(intents) || !properties?.os) return refuse(socket, 4013, 'Invalid intent(s).');
    if (intents & MESSAGE_CONTENT && !gateway.allowsContent) return socket.close(4014, 'Disallowed intent(s).');
    session = { id: crypto.randomUUID(), intents, events: [], socket };
    gateway.logins.push('identify');
    for (const [t, d] of greeting(session.id)) gateway.dispatch(t, d);
  }

  function resume(socket: WebSocket, { session_id, seq }) {
    if (session?.id !== session_id) return socket.send(JSON.stringify({ op: 9, d: false }));
    if (seq > session.events.length) return refuse(socket, 4007, 'Invalid seq.');
    session.socket = socket;
    gateway.logins.push('resume');
    for (const event of session.events.slice(seq)) socket.send(JSON.stringify(event));
    gateway.dispatch('RESUMED', {});
  }

  function refuse(socket: WebSocket, code: number, reason: string) {
    refusals.push(`gateway: ${reason}`);
    socket.close(code, reason);
  }

  sockets.on('connection', (socket, { url }) => {
    gateway.dials++;
    socket.on('error', () => socket.terminate());
    if (!url.endsWith('?v=10&encoding=json')) return refuse(socket, 4012, 'Invalid API version.');
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }));

    socket.on('message', (frame) => {
      const { op, d } = JSON.parse(`${frame}`);
      if (op === 1) return socket.send(JSON.stringify({ op: 11 }));
      if (op !== 2 && op !== 6) return refuse(socket, 4001, 'Unknown opcode.');
      if (session?.socket === socket) return refuse(socket, 4005, 'Already authenticated.');
      if (d.token !== token) return refuse(socket, 4004, 'Authentication failed.');
      (op === 2 ? identify : resume)(socket, d);
    });
    socket.on('close', (code) => {
      if (session?.socket !== socket) return;
      session.socket = undefined;
      if (code === 1000 || code === 1001) session = undefined;
    });
  });

  return gateway;
}
