import { Readable } from 'node:stream';
import { Client, DefaultCache, defaultHttpInstance } from '@larksuiteoapi/node-sdk';
import { z } from 'zod';
import { Problem } from '../../contracts/problem.ts';
import { NO_LOG } from '../kit/no-log.ts';
import { causeOf } from '../kit/waiting.ts';

export interface FeishuApp {
  appId: string;
  appSecret: string;
  domain: string;
}

const REQUEST_MS = 15_000;
/** For the app as a whole, and for one chat. */
const RATE_LIMITED = [99991400, 230020];
const STALE_TOKEN = [99991661, 99991663, 99991664, 99991665];
const STILL_SENDING = 230049;

/** Another try would meet the same answer. */
export class Refusal extends Problem {
  readonly code: number;

  constructor(code: number, message: string) {
    super(`Feishu refused that: ${message} (${code}).`);
    this.code = code;
  }
}

export class RateLimit extends Error {
  readonly afterMs: number;

  constructor(seconds = 1) {
    super("Feishu's rate limit was reached.");
    this.afterMs = seconds * 1000;
  }
}

const Verdict = z.object({ code: z.number(), msg: z.string().default('') });

const Failure = z.object({
  isAxiosError: z.literal(true),
  config: z.object({ url: z.string() }).optional(),
  response: z
    .object({
      status: z.number(),
      data: z.unknown(),
      headers: z.object({ 'x-ogw-ratelimit-reset': z.coerce.number().optional().catch(undefined) }),
    })
    .optional(),
});

function badKeys(cause: string): Problem {
  const fix = 'Check FEISHU_APP_ID and FEISHU_APP_SECRET, and for Lark FEISHU_API_ROOT.';
  return new Problem(`Feishu refused the app's keys (${cause}). ${fix}`);
}

/** Feishu's REST API. No error of the SDK's leaves it, since those hold the request and so a secret. */
export class Api {
  readonly #client: Client;
  readonly #tokens = new DefaultCache();

  constructor(app: FeishuApp, onSecret: (value: string) => void) {
    // The SDK gives no other way to its own request for a token. A redirect would carry the secret elsewhere.
    Object.assign(defaultHttpInstance.defaults, { timeout: REQUEST_MS, maxRedirects: 0, proxy: false });
    const tokens = this.#tokens;
    const set: DefaultCache['set'] = (key, token, ...rest) => {
      onSecret(token);
      return tokens.set(key, token, ...rest);
    };
    this.#client = new Client({ ...app, logger: NO_LOG, cache: { get: tokens.get.bind(tokens), set } });
  }

  async call<T>(answer: z.ZodType<T>, request: Request): Promise<T> {
    const body = await this.#request(request);
    const verdict = Verdict.parse(body);
    if (verdict.code !== 0) throw this.#errorFor(verdict);
    return answer.parse(body);
  }

  async read(request: Request): Promise<Readable> {
    return z.instanceof(Readable).parse(await this.#request({ ...request, responseType: 'stream' }));
  }

  async #request({ url, ...request }: Request): Promise<unknown> {
    try {
      return await this.#client.request({ method: 'GET', url: `/open-apis/${url}`, ...request });
    } catch (error) {
      const failure = Failure.safeParse(error).data;
      // All that the SDK throws by itself is that it was given no token.
      if (!failure) throw badKeys(causeOf(error));

      const { status = 500, data, headers } = failure.response ?? {};
      const waitSeconds = headers?.['x-ogw-ratelimit-reset'];
      const verdict = Verdict.safeParse(data).data;
      if (data instanceof Readable) data.destroy();
      if (status === 429) throw new RateLimit(waitSeconds);
      if (status >= 500 || !verdict) throw new Error(`Feishu did not answer. ${causeOf(error)}`);
      throw failure.config?.url.includes('/auth/') ? badKeys(verdict.msg) : this.#errorFor(verdict, waitSeconds);
    }
  }

  #errorFor({ code, msg }: z.infer<typeof Verdict>, waitSeconds?: number): Error {
    if (RATE_LIMITED.includes(code)) return new RateLimit(waitSeconds);
    if (STALE_TOKEN.includes(code)) this.#tokens.values.clear();
    return [...STALE_TOKEN, STILL_SENDING].includes(code) ? new Error(`Feishu said: ${msg}`) : new Refusal(code, msg);
  }
}

type Request = Parameters<Client['request']>[0];
