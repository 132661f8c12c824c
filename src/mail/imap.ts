// A session with an account's IMAP server.
import { ImapFlow, type ImapTransport, type SearchObject } from 'imapflow';
import { Problem } from '../contracts/problem.ts';
import { beginTls } from '../network/sockets.ts';
import { isOutage } from '../store/outage.ts';
import { type Line, loginRefusal, type MailLogin, openMailLine, troubleWith } from './line.ts';

const SILENCE_MS = 120_000;
const MAX_RESPONSE_BYTES = 64 * 2 ** 20;

export type Imap = ImapFlow;

function transportOver({ socket, host, tls }: Line): ImapTransport {
  return {
    connect(_, onConnect) {
      process.nextTick(onConnect);
      return socket;
    },
    upgrade: (_, __, onSecure) => beginTls(socket, host, tls).once('secureConnect', onSecure),
  };
}

function clientOver(line: Line, { details, secret }: MailLogin): Imap {
  const client = new ImapFlow({
    host: line.host,
    port: details.imap.port,
    secure: line.isSecure,
    doSTARTTLS: (line.needsTls && !line.isSecure) || undefined,
    transport: transportOver(line),
    auth: { user: details.user, pass: secret },
    clientInfo: { name: 'Holdfast' },
    logger: false,
    disableAutoIdle: true,
    disableCompression: true,
    socketTimeout: SILENCE_MS,
    maxResponseSize: MAX_RESPONSE_BYTES,
  });
  // It also fails the command under way, and every later one.
  return client.on('error', () => client.close());
}

/** Signs in for as long as `work` takes. What the server or the connection does wrong is thrown as a `Problem`. */
export async function withImap<Result>(
  login: MailLogin,
  signal: AbortSignal,
  work: (imap: Imap) => Promise<Result>,
): Promise<Result> {
  using stack = new DisposableStack();
  try {
    const imap = clientOver(await openMailLine(login.details.imap, login.guard, signal), login);
    const close = () => imap.close();
    signal.addEventListener('abort', close);
    stack.defer(() => signal.removeEventListener('abort', close));
    stack.defer(close);
    await imap.connect();
    return await work(imap);
  } catch (error) {
    signal.throwIfAborted();
    if (isOutage(error)) throw error;
    const { authenticationFailed, responseText, serverResponseCode } = Object(error);
    const isRefused = authenticationFailed && responseText && serverResponseCode !== 'UNAVAILABLE';
    throw isRefused ? loginRefusal(login, 'imap', responseText) : troubleWith(login, 'imap', error);
  }
}

/** The library answers a refusal with `false`. */
export async function granted<Result>(what: string, request: Promise<Result | false | undefined>): Promise<Result> {
  const result = await request;
  if (result === false || result === undefined) throw new Problem(`The mail server refused to ${what}.`);
  return result;
}

/** In the open folder, oldest first. */
export function searchUids(imap: Imap, query: SearchObject): Promise<number[]> {
  return granted('search', imap.search({ deleted: false, ...query }, { uid: true }));
}
