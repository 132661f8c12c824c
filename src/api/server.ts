import { Readable } from 'node:stream';
import fastify, { type FastifyBaseLogger, type FastifyInstance, type RouteOptions } from 'fastify';
import { serializerCompiler } from 'fastify-type-provider-zod';
import { isTooDeep, TOO_DEEP } from '../config/nesting.ts';
import { Health } from '../contracts/health.ts';
import { serveApp } from './app-files.ts';
import { explainErrors } from './errors.ts';
import { guard } from './guard.ts';
import { openAiRoutes } from './openai/index.ts';
import type { ApiParts } from './parts.ts';
import { Refusal } from './refusal.ts';
import { PREFIX, routerOn } from './router.ts';
import { accountRoutes } from './routes/account.ts';
import { botRoutes, webhookRoute } from './routes/bots.ts';
import { conversationRoutes } from './routes/conversations.ts';
import { examiningRoutes } from './routes/examining.ts';
import { extensionRoutes } from './routes/extensions.ts';
import { fileRoutes } from './routes/files.ts';
import { homeFileRoutes } from './routes/home-files.ts';
import { jobRoutes } from './routes/jobs.ts';
import { linkedRoutes } from './routes/linked.ts';
import { mcpRoutes } from './routes/mcp.ts';
import { memoryRoutes } from './routes/memory.ts';
import { messageRoutes } from './routes/messages.ts';
import { peopleRoutes } from './routes/people.ts';
import { projectRoutes } from './routes/projects.ts';
import { recordRoutes } from './routes/records.ts';
import { reminderRoutes } from './routes/reminders.ts';
import { screenRoutes } from './routes/screens.ts';
import { secretRoutes } from './routes/secrets.ts';
import { sessionRoutes } from './routes/session.ts';
import { setupRoutes } from './routes/setup.ts';
import { taskRoutes } from './routes/tasks.ts';
import { deliveryRoute, triggerRoutes } from './routes/triggers.ts';
import { metricsRoute, versionRoutes } from './routes/upkeep.ts';
import { usageRoutes } from './routes/usage.ts';
import { weChatRoutes } from './routes/wechat.ts';
import { serveCodec } from './temporal-codec.ts';
import { proxyTemporalUi } from './temporal-ui.ts';
import { createThrottle } from './throttle.ts';

const MAX_JSON_BYTES = 2 ** 20;

/** Covers the routes that are added after it. Few ever ask, so it is made only then. */
function describeApi(app: FastifyInstance): void {
  const routes: RouteOptions[] = [];
  let description: Promise<object> | undefined;
  app.get(`${PREFIX}/openapi.json`, { config: { access: 'anyone' } }, () => {
    description ??= import('./openapi.ts').then(({ openApiOf }) => openApiOf(routes));
    return description;
  });
  app.addHook('onRoute', (route) => void routes.push(route));
}

/** Unless it `isWhole`, it serves only what every process has: its health, its metrics and its bots' webhooks. */
export async function createApi(parts: ApiParts, { isWhole }: { isWhole: boolean }): Promise<FastifyInstance> {
  const { log } = parts;
  // Fastify would log every request.
  const loggerInstance: FastifyBaseLogger = log.child({}, { level: log.isLevelEnabled('warn') ? 'warn' : log.level });
  const app = fastify({ loggerInstance, forceCloseConnections: true, bodyLimit: MAX_JSON_BYTES });
  app.setSerializerCompiler(serializerCompiler);
  // A form on another site can send plain text; an upload is read as it comes.
  app.removeContentTypeParser('text/plain');
  app.addContentTypeParser('application/octet-stream', (_, stream, done) => done(null, stream));
  app.addHook('preValidation', async ({ body }) => {
    const isBytes = body instanceof Readable || Buffer.isBuffer(body);
    if (!isBytes && isTooDeep(body)) throw new Refusal(400, `The body ${TOO_DEEP}.`);
  });
  explainErrors(app, parts.home);
  guard(app, parts);
  describeApi(app);

  const schema = { summary: 'Check every part', security: [], response: { 200: Health, 503: Health } };
  app.get('/health', { schema }, async (_, reply) => {
    const report = await parts.health();
    return reply.code(report.ok ? 200 : 503).send(report);
  });

  metricsRoute(app, parts);
  webhookRoute(app, parts);
  if (!isWhole) return app;

  const closing = new AbortController();
  app.addHook('onClose', async () => closing.abort());

  const route = routerOn(app);
  const guess = createThrottle();
  sessionRoutes(route, parts, guess);
  accountRoutes(route, parts, guess);
  linkedRoutes(route, parts);
  peopleRoutes(route, parts);
  conversationRoutes(route, parts);
  messageRoutes(route, parts);
  taskRoutes(route, parts);
  examiningRoutes(route, parts);
  jobRoutes(route, parts);
  screenRoutes(route, parts);
  reminderRoutes(route, parts);
  triggerRoutes(route, parts);
  mcpRoutes(route, parts);
  usageRoutes(route, parts);
  fileRoutes(route, parts);
  projectRoutes(route, parts);
  memoryRoutes(route, parts);
  homeFileRoutes(route, parts);
  setupRoutes(route, parts);
  secretRoutes(route, parts);
  versionRoutes(route, parts);
  recordRoutes(route, parts);
  botRoutes(route, parts);
  weChatRoutes(route, parts, closing.signal);
  extensionRoutes(app, parts);
  serveCodec(app, parts);
  await deliveryRoute(app, parts);
  await openAiRoutes(app, parts);
  proxyTemporalUi(app, parts.temporal.ui);
  serveApp(app);
  return app;
}
