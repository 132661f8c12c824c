// A session with an account's SMTP server.
import { Readable } from 'node:stream';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import { Problem } from '../contracts/problem.ts';
import { isOutage } from '../store/outage.ts';
import { loginRefusal, type MailLogin, openMailLine, quote, troubleWith } from './line.ts';

const SILENCE_MS = 120_000;
const CHUNK_BYTES = 64 * 1024;

/** The server has answered, and the answer is no. */
export class Declined extends Problem {}

export interface Submission {
  recipients: string[];
  source: Buffer;
  /** A server takes a mail only at its last line. This comes just before, and by throwing keeps the mail from going. */
  beforeEnd(): Promise<void>;
}

/** Returns the server's words on each recipient that it refused while it took the others. */
type Submit = (submission: Submission) => Promise<string[]>;

async function* chunksOf({ source, beforeEnd }: Submission): AsyncIterable<Buffer> {
  for (let at = 0; at < source.length; at += CHUNK_BYTES) yield source.subarray(at, at + CHUNK_BYTES);
  await beforeEnd();
}

/** Signs in for as long as `work` takes. What the server or the connection does wrong is thrown as a `Problem`. */
export async function withSmtp<Result>(
  login: MailLogin,
  signal: AbortSignal,
  work: (submit: Submit) => Promise<Result>,
): Promise<Result> {
  const { details, secret, guard } = login;
  const server = details.smtp;
  using stack = new DisposableStack();
  try {
    const { socket, host, isSecure, needsTls, tls } = await openMailLine(server, guard, signal);
    const security = { secure: isSecure, secured: isSecure, requireTLS: needsTls, tls };
    const smtp = new SMTPConnection({ ...security, connection: socket, host, socketTimeout: SILENCE_MS });
    stack.defer(() => socket.destroy());
    stack.defer(() => smtp.close());

    // The library tells of a failure by a callback, by an event, or by both.
    const broken = Promise.withResolvers<never>();
    smtp.on('error', broken.reject);
    const step = <Value>(begin: (done: (error?: Error | null, value?: Value) => void) => void) =>
      new Promise<Value | undefined>((resolve, reject) => {
        broken.promise.catch(reject);
        begin((error, value) => (error ? reject(error) : resolve(value)));
      });

    await step((done) => smtp.connect(done));
    await step((done) => smtp.login({ user: details.user, pass: secret }, done));
    return await work(async (submission) => {
      const envelope = { from: details.address, to: submission.recipients, size: submission.source.length };
      const stream = Readable.from(chunksOf(submission), { objectMode: false });
      const sent = await step<SMTPConnection.SentMessageInfo>((done) => smtp.send(envelope, stream, done));
      return (
        sent?.rejectedErrors?.map(({ recipient, response = '' }) => `${recipient} (${quote(login, response)})`) ?? []
      );
    });
  } catch (error) {
    if (isOutage(error)) throw error;
    const { code, response, responseCode } = Object(error);
    if (code === 'EAUTH' && responseCode >= 500) throw loginRefusal(login, 'smtp', response);
    if (code !== 'ETLS' && responseCode >= 400)
      throw new Declined(`${server.host} answered: ${quote(login, response)}`);
    throw troubleWith(login, 'smtp', error);
  }
}
