import { setTimeout as sleep } from 'node:timers/promises';
import { FormData, fetch } from 'undici';
import { Problem } from '../../contracts/problem.ts';
import { wordsIn } from '../../models/error-words.ts';
import { retryAfterMs } from '../../models/faults.ts';
import { openDispatcher } from '../../network/fetch.ts';
import { errorCodeOf } from '../../network/responses.ts';
import { readUpTo } from '../../system/bytes.ts';
import { shorten } from '../../text/markdown.ts';

const TRIES = 3;
const FIRST_WAIT_MS = 400;
const MAX_WAIT_MS = 60_000;
const MAX_REPLY_MB = 50;

/** Its own limits of 300 s would come before a longer one that the operator set. */
const dispatcher = openDispatcher({ headersTimeout: 0, bodyTimeout: 0 });

/** A server that the operator named, and so may be on a private address. */
export interface AudioServer {
  /** Such as "The transcription server". */
  label: string;
  /** The start of its settings' names. */
  settings: string;
  /** With or without a version at its end. */
  baseUrl: string;
  key?: string;
  timeoutSecs: number;
}

class PassingProblem extends Problem {
  /** How long the server asked to be left alone. */
  readonly waitMs: number;

  constructor(message: string, waitMs = 0) {
    super(message);
    this.waitMs = waitMs;
  }
}

async function postOnce(server: AudioServer, path: string, content: FormData | object, signal: AbortSignal) {
  const { label, settings, baseUrl, key, timeoutSecs } = server;
  const isForm = content instanceof FormData;
  const deadline = AbortSignal.timeout(timeoutSecs * 1000);
  try {
    const response = await fetch(`${baseUrl}${/\/v\d\w*(\/|$)/.test(new URL(baseUrl).pathname) ? '' : '/v1'}${path}`, {
      dispatcher,
      method: 'POST',
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(!isForm && { 'content-type': 'application/json' }),
      },
      body: isForm ? content : JSON.stringify(content),
      signal: AbortSignal.any([signal, deadline]),
    });
    const body = await readUpTo(MAX_REPLY_MB * 2 ** 20, response.body);
    if (!body) throw new Problem(`${label} sent more than ${MAX_REPLY_MB} MB.`);
    if (response.ok) return body;

    const { status } = response;
    if (status === 401) throw new Problem(`${label} refused the key. Check the ${settings} settings.`);
    const message = `${label} answered ${status}: ${shorten(wordsIn(body.toString()), 300)}`;
    if (status !== 429 && status < 500) throw new Problem(message);
    const waitMs = retryAfterMs(response.headers) ?? 0;
    if (waitMs > MAX_WAIT_MS)
      throw new Problem(`${message} It asks for a wait of ${Math.ceil(waitMs / 60_000)} minutes.`);
    throw new PassingProblem(message, waitMs);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Problem) throw error;
    if (deadline.aborted) throw new Problem(`${label} took longer than ${timeoutSecs} s (${settings}_TIMEOUT_SECS).`);
    throw new PassingProblem(`${label} cannot be reached (${errorCodeOf(error)}). Check the ${settings} settings.`);
  }
}

/** Posts a form or JSON, and gives the reply's body. A failure is a `Problem`. */
export async function post(server: AudioServer, path: string, content: FormData | object, signal: AbortSignal) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await postOnce(server, path, content, signal);
    } catch (error) {
      if (!(error instanceof PassingProblem) || attempt === TRIES) throw error;
      await sleep(Math.max(error.waitMs, FIRST_WAIT_MS * attempt ** 2), undefined, { signal });
    }
  }
}
