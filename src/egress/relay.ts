// A request that the proxy can read: plain HTTP, or TLS that it has opened. It follows no redirect.
import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse, request as send } from 'node:http';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createBrotliDecompress, createUnzip, createZstdDecompress } from 'node:zlib';
import { isWrite } from '../contracts/egress.ts';
import { authorityOf, type Destination } from '../network/routes.ts';
import { secure } from '../network/sockets.ts';
import type { Entry } from '../sandbox/egress/ledger.ts';
import type { PassSecret } from '../sandbox/egress/pass.ts';
import { judge, lineTo, onlyReading, readAuthority, type Target } from './destination.ts';
import type { Job, Passes } from './passes.ts';
import { Refusal, refusalFor } from './refusal.ts';
import { echoMasker, secretsFor, withSecrets } from './secrets.ts';

const MAX_PATH_CHARS = 200;
const FOR_ONE_HOP = /^(connection|keep-alive|proxy-.*|te|upgrade|expect)$/;
const DECODERS: Record<string, () => Transform> = {
  gzip: createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
  zstd: createZstdDecompress,
};

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !FOR_ONE_HOP.test(name)));
}

function refuse(response: ServerResponse, { answer: { status, reason, headers, body } }: Refusal): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, reason, headers).end(body);
}

async function answerMasked(
  answer: IncomingMessage,
  response: ServerResponse,
  secrets: PassSecret[],
  hasBody: boolean,
) {
  const masker = echoMasker(secrets);
  const { 'content-encoding': encoding = 'identity', 'transfer-encoding': _, ...headers } = endToEnd(answer.headers);
  const isEncoded = hasBody && encoding !== 'identity';
  const decoder = isEncoded ? DECODERS[encoding]?.() : undefined;
  if (isEncoded && !decoder)
    throw new Refusal(502, 'The answer has an encoding that cannot be checked for the secret.');
  if (decoder) delete headers['content-length'];

  const masked = Object.entries(headers).flatMap(([name, values = []]) =>
    [values].flat().flatMap((value) => [name, value]),
  );
  response.writeHead(answer.statusCode ?? 502, masked.map(masker.text));
  await (decoder ? pipeline(answer, decoder, masker.stream, response) : pipeline(answer, masker.stream, response));
}

/** The Host header is the target's, whatever the command wrote, since many sites share one address. */
export async function relay(
  job: Job,
  target: Target,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const { host, port, isSecure } = target;
  const { method = 'GET' } = request;
  const secrets = secretsFor(job, target);
  const read = secrets.length > 0 && { method, path: path.replace(/\?.*/s, '').slice(0, MAX_PATH_CHARS) };
  const entry: Entry = { host, port, outcome: 'made', ...read, request: crypto.randomUUID() };
  let isSent = false;
  try {
    if (!path.startsWith('/')) throw new Refusal(400, 'The request names no path.');
    if (target.isReadOnly && isWrite({ method })) throw onlyReading(host);
    const line = await lineTo(job, target);
    if (response.destroyed) return void line.destroy();
    response.on('close', () => line.destroy());
    const socket = isSecure ? await secure(line, host) : line;
    const given = {
      ...endToEnd(request.headers),
      host: authorityOf(host, port).replace(isSecure ? /:443$/ : /:80$/, ''),
    };
    // Every chat has a mirror's login, and so none may publish with it.
    const usable = secrets.filter(({ mirror }) => !(mirror && isWrite({ method })));
    const headers = read ? withSecrets(given, usable, path) : given;

    job.note(entry);
    const asking = send({ method, path, headers, createConnection: () => socket });
    isSent = true;
    // A server may answer and hang up before it has read all. If it has not answered, the wait below fails.
    request.pipe(asking).on('error', () => request.resume());
    const [answer] = (await once(asking, 'response')) as [IncomingMessage];
    const { statusCode: status = 502 } = answer;
    if (read) {
      job.note({ ...entry, status });
      return await answerMasked(answer, response, secrets, method !== 'HEAD' && ![204, 304].includes(status));
    }

    const { 'transfer-encoding': _, ...passed } = endToEnd(answer.headers);
    await pipeline(answer, response.writeHead(status, passed));
  } catch (error) {
    const refusal = refusalFor(error);
    if (!isSent) job.noteRefusal(entry, refusal);
    refuse(response, refusal);
  }
}

/** A request that is handed to the proxy with its whole address. */
export async function relayPlain(passes: Passes, request: IncomingMessage, response: ServerResponse): Promise<void> {
  let job: Job | undefined;
  let destination: Destination | undefined;
  try {
    job = passes.jobOf(request);
    const [, tls, authority = '', path = ''] = /^http(s?):\/\/([^/?#]*)(.*)$/is.exec(request.url ?? '') ?? [];
    destination = { ...readAuthority(authority, tls ? 443 : 80), isSecure: Boolean(tls) };
    await relay(job, judge(job, destination), path.startsWith('/') ? path : `/${path}`, request, response);
  } catch (error) {
    const refusal = refusalFor(error);
    if (destination) job?.noteRefusal({ host: destination.host, port: destination.port }, refusal);
    refuse(response, refusal);
  }
}
