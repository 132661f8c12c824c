// The connection under IMAP and SMTP: by the operator's route, to an address that the guard allows, and with TLS.

import type { Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import type { ConnectionOptions } from 'node:tls';
import type { MailServer } from '../contracts/linked.ts';
import { messageOf, Problem } from '../contracts/problem.ts';
import type { Login } from '../linked/accounts.ts';
import { maskerOfLogins } from '../linked/addresses.ts';
import { secureContext } from '../network/authorities.ts';
import { openLine } from '../network/connect.ts';
import type { Guard } from '../network/guard.ts';
import { authorityOf, bareHost } from '../network/routes.ts';
import { secure } from '../network/sockets.ts';

const TLS_PORTS = [465, 993];
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;

type Protocol = 'imap' | 'smtp';

export type MailLogin = Login<'mail'> & { guard: Guard };

/** The server has said no to the user name and password, so trying again soon is of no use. */
export class LoginRefused extends Problem {}

export interface Line {
  socket: Socket;
  host: string;
  isSecure: boolean;
  /** Whether to hang up on a server that offers no STARTTLS. */
  needsTls: boolean;
  tls: ConnectionOptions;
}

export async function openMailLine(server: MailServer, guard: Guard, signal: AbortSignal): Promise<Line> {
  const { port, startsWithTls: isSecure = TLS_PORTS.includes(port) } = server;
  const host = bareHost(server.host);
  const url = URL.parse(`https://${authorityOf(host, port)}`);
  if (!url) throw new Problem(`${host} is not a host name. Give it alone, such as imap.example.org.`);

  // A bridge on this machine signs its own certificate, and nobody can come between it and us.
  const needsTls = !LOOPBACK.test(host);
  const tls = { secureContext: secureContext(), rejectUnauthorized: needsTls, ALPNProtocols: undefined };
  const plain = await openLine({ host, port, isSecure: true }, await guard(url, signal));
  const socket = isSecure ? await secure(plain, host, tls) : await holdGreeting(plain);
  if (signal.aborted) socket.destroy();
  signal.throwIfAborted();
  return { socket, host, isSecure, needsTls, tls };
}

/** The server speaks first. What comes along with a SOCKS proxy's answer is emitted in the next turn, heard or not. */
async function holdGreeting(socket: Socket): Promise<Socket> {
  const early: Buffer[] = [];
  const keep = (chunk: Buffer) => early.push(chunk);
  socket.on('data', keep);
  await setImmediate();
  socket.off('data', keep).pause().unshift(Buffer.concat(early));
  return socket;
}

/** A server's own words, to stand within a sentence. */
export const quote = (login: Login, words: string) => maskerOfLogins(login)(words).trim().replace(/\.+$/, '');

/** Any error of a connection, in words that name the server. */
export function troubleWith(login: Login<'mail'>, protocol: Protocol, error: unknown): Problem {
  if (error instanceof Problem) return error;
  const { host, port } = login.details[protocol];
  const { responseText, code } = Object(error);
  const cause = quote(login, String(responseText || messageOf(error) || code));
  const fix = /self.signed|unable to (verify|get)/i.test(cause)
    ? ' If you trust its issuer, name that certificate in NODE_EXTRA_CA_CERTS.'
    : '';
  return new Problem(`The ${protocol.toUpperCase()} server ${authorityOf(host, port)} failed: ${cause}.${fix}`);
}

export function loginRefusal(login: Login<'mail'>, protocol: Protocol, words: string): LoginRefused {
  const text = `${login.details[protocol].host} refused the user name or password (${quote(login, words)}).`;
  return new LoginRefused(text, { field: 'secret' });
}
