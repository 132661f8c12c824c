/** A model server on the loopback that plays a script, and refuses what real servers refuse. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { freePort } from '../../harness/ports.ts';
import { anthropicMessages } from './anthropic-messages.ts';
import { chatCompletions } from './chat-completions.ts';
import { ollama } from './ollama.ts';
import { type Call, fails, type Held, type ModelRequest, type Play, type Reply } from './replies.ts';
import { responses } from './responses.ts';
import { type Wire, withEveryKey } from './wire.ts';

export * from './replies.ts';

export const wires = {
  'chat-completions': chatCompletions,
  responses,
  'anthropic-messages': anthropicMessages,
  ollama,
};

export type Protocol = keyof typeof wires;
export const PROTOCOLS = Object.keys(wires) as Protocol[];
export type ScriptedModel = Awaited<ReturnType<typeof startModel>>;

const REPORT_PATHS = ['/props', '/api/show', '/api/v0/models', '/model/info'];

/** The fake's measure of a prompt. */
const tokensOf = (request: ModelRequest) => Math.ceil(request.raw.length / 4);

export async function startModel({ protocol = 'chat-completions' }: { protocol?: Protocol } = {}) {
  const wire: Wire = wires[protocol]();
  const queue: Reply[] = [];
  /** Held replies that have reached nobody yet, by the request that they are for. */
  const holding = new Map<string, Held>();
  let callCount = 0;

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (!incoming.complete) return;
      model.refusals.push(`The script threw: ${error?.stack ?? error}`);
      if (response.headersSent) response.destroy();
      else fail(response, { status: 400, message: 'The script threw.' });
    });
  });
  server.keepAliveTimeout = 60_000;
  server.on('connection', () => model.connections++);
  await once(server.listen(await freePort(), '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;

  const model = {
    url: `${origin}/v1`,
    key: 'scripted-model-key',
    /** Every request for a reply, refused or not. */
    requests: [] as ModelRequest[],
    /** Why each refused request was refused. Scripted failures and overflows are not among them. */
    refusals: [] as string[],
    connections: 0,
    /** Asked when no reply is queued. */
    script: undefined as ((request: ModelRequest) => Reply | Promise<Reply>) | undefined,
    /** When set, a larger prompt is refused. A token is four characters of the request's body. */
    contextWindowTokens: undefined as number | undefined,
    /** What it lists when asked for its models. */
    listed: [{ id: 'scripted' }] as object[],
    /** What else it says about its models, by path. Asking for what is not here is no fault of the caller's. */
    reports: {} as Record<string, object>,
    /** As a model in OpenAI's strict mode does: it writes every key of a strict tool, with null for those it has no use for. */
    isStrict: false,
    /** What stands before /chat/completions and the like, in place of /v1. */
    mountedAt: '/v1',
    /** As Bedrock does. */
    refusesTwoKeys: false,
    /** The environment variables that point Holdfast here. */
    get settings() {
      return wire.settings(origin, model.key);
    },
    plays(...replies: Reply[]) {
      queue.push(...replies);
    },
    forgetsPlays: () => void queue.splice(0),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const { headers } = incoming;
    if (model.mountedAt !== '/v1' && !incoming.url.startsWith(`${model.mountedAt}/`))
      return refuse(response, 404, `No route ${incoming.url}.`);
    if (model.refusesTwoKeys && headers.authorization && headers['x-api-key'])
      return refuse(response, 401, "request must not include both 'authorization' and 'x-api-key' headers");
    const url = incoming.url.replace(model.mountedAt, '/v1');
    const raw = await text(incoming);
    const body = raw ? JSON.parse(raw) : {};
    const request = url === wire.path ? { raw, body, headers, ...wire.view(body) } : undefined;
    if (request) model.requests.push(request);

    if ((wire.keyOf(headers) ?? '') !== model.key) return refuse(response, 401, 'Incorrect API key provided.');
    if (!request) {
      const path = url.replace(/\?.*/, '');
      if (REPORT_PATHS.includes(path))
        return sendJson(response, model.reports[path] ? 200 : 404, model.reports[path] ?? {});
      const answer = sideAnswer(url, body);
      return answer ? sendJson(response, 200, answer) : refuse(response, 404, `No route ${url}.`);
    }
    if (model.mountedAt.startsWith('/inference') && !headers['x-opencode-session'])
      return refuse(response, 400, 'MissingSessionID: Request is missing x-opencode-session');
    const fault = commonFault(request) ?? wire.fault(request);
    if (fault) return refuse(response, 400, fault);
    if (tokensOf(request) > (model.contextWindowTokens ?? Infinity)) {
      return fail(response, { status: 400, ...wire.overflow(tokensOf(request), model.contextWindowTokens) });
    }

    const play = await settle(holding.get(identityOf(request)) ?? queue.shift() ?? model.script, request, response);
    if (play?.failure) fail(response, play.failure);
    else if (play) await stream(response, request, play);
  }

  /** Undefined when the caller left while the reply was held. */
  async function settle(reply: Reply | undefined, request: ModelRequest, response: ServerResponse) {
    if (!reply) {
      model.refusals.push(`No reply is scripted for: ${request.messages.at(-1)?.text.slice(0, 200)}`);
      return fails(400, { message: 'No reply is scripted.' });
    }
    if (typeof reply === 'function') return settle(await reply(request), request, response);
    if (!('released' in reply)) return reply;

    holding.set(identityOf(request), reply);
    reply.onReached(request);
    await reply.released;
    if (response.destroyed) return undefined;
    holding.delete(identityOf(request));
    return settle(reply.reply, request, response);
  }

  async function stream(response: ServerResponse, request: ModelRequest, play: Play) {
    const writer = wire.writer(request, play);
    const counts = { input: tokensOf(request), cached: 0, output: 20, ...play.usage };
    response.writeHead(200, { 'content-type': wire.contentType }).flushHeaders();
    response.write(writer.start(counts));
    for (const piece of play.pieces ?? []) {
      if (piece instanceof Promise) await piece;
      else if (typeof piece === 'object' && 'wire' in piece) response.write(piece.wire);
      else if (typeof piece === 'object' && 'error' in piece) return response.end(writer.piece(piece));
      else response.write(writer.piece(piece));
    }
    for (const [position, call] of (play.calls ?? []).entries()) {
      const id = call.id ?? `call${String(++callCount).padStart(5, '0')}`;
      const written = typeof call.args === 'string' ? call.args : JSON.stringify(argsOf(call, request));
      response.write(writer.call({ ...call, id, arguments: written }, position));
    }
    if (play.end === 'cut') response.socket?.end();
    else if (play.end === 'close') response.end();
    else if (!play.end) response.end(writer.finish(counts));
  }

  function argsOf({ name, args }: Call, { body }: ModelRequest) {
    const tool = body.tools?.map((offer) => offer.function ?? offer).find((offer) => offer.name === name);
    return model.isStrict && tool?.strict ? withEveryKey(args, tool.parameters) : args;
  }

  function sideAnswer(url: string, body) {
    if (/^\/v1\/models(\?|$)/.test(url)) return { object: 'list', data: model.listed };
    if (url === '/api/tags') return { models: model.listed.map(({ id }) => ({ name: id, model: id })) };
    // A text's vector is its length, then its position.
    const vectors = body.input?.map?.((input, position) => [input.length, position]);
    if (url === '/api/embed' && body.truncate === false) return { embeddings: vectors };
    if (url === '/v1/embeddings') return { data: vectors.map((embedding, index) => ({ index, embedding })).reverse() };
    return undefined;
  }

  function refuse(response: ServerResponse, status: number, message: string) {
    model.refusals.push(message);
    fail(response, { status, message });
  }

  function fail(response: ServerResponse, failure: NonNullable<Play['failure']>) {
    sendJson(response, failure.status, failure.body ?? wire.errorBody(failure.status, failure), failure.headers);
  }

  return model;
}

function commonFault({ body, system, messages }: ModelRequest): string | undefined {
  if (!body.model) return 'You must provide a model parameter.';
  if (body.stream !== true) return 'Stream must be set to true.';
  const wellFormed = system.isWellFormed() && messages.every((message) => message.text.isWellFormed());
  return wellFormed ? undefined : 'The request body is not valid JSON: no low surrogate in string.';
}

function identityOf({ system, messages }: ModelRequest): string {
  return JSON.stringify([system, messages]);
}

function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}
