import swagger from '@fastify/swagger';
import fastify, { type FastifyBaseLogger, type FastifyError } from 'fastify';
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
  type ZodTypeProvider,
} from 'fastify-type-provider-zod';
import type { Person } from '../access/people.ts';
import { Health } from '../contracts/health.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Announcements } from '../store/announcements.ts';
import { isOutage } from '../store/outage.ts';
import type { Tasks } from '../tasks/tasks.ts';
import type { App } from './app.ts';
import { conversationRoutes } from './routes/conversations.ts';
import { fileRoutes } from './routes/files.ts';
import { taskRoutes } from './routes/tasks.ts';
import { requireSignIn } from './sign-in.ts';

const PREFIX = '/api/v1';

export interface ApiParts {
  tasks: Tasks;
  announcements: Announcements;
  owner: Person;
  ownerTokens(): string[];
  health(): Promise<Health>;
  log: Logger;
}

function explainErrors(app: App): void {
  app.setNotFoundHandler((_, reply) =>
    reply.code(404).send({ error: `There is no such route. See ${PREFIX}/openapi.json.` }),
  );
  app.setErrorHandler((error: FastifyError, request, reply) => {
    if (error.statusCode && error.statusCode < 500) return reply.code(error.statusCode).send({ error: error.message });
    if (isOutage(error)) return reply.code(503).send({ error: 'Postgres is unavailable. Try again shortly.' });
    request.log.error({ err: error }, 'A request failed');
    return reply.code(500).send({ error: "Holdfast ran into an error of its own. The service's log has the details." });
  });
}

export async function createApi({ tasks, announcements, owner, ownerTokens, health, log }: ApiParts): Promise<App> {
  const loggerInstance: FastifyBaseLogger = log.child({}, { level: log.levelVal > 40 ? log.level : 'warn' });
  const app = fastify({ loggerInstance, forceCloseConnections: true }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  explainErrors(app);

  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Holdfast', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  app.get(`${PREFIX}/openapi.json`, { schema: { hide: true } }, () => app.swagger());

  const response = { 200: Health, 503: Health };
  app.get('/health', { schema: { summary: 'Check every part', security: [], response } }, async (_, reply) => {
    const report = await health();
    return reply.code(report.ok ? 200 : 503).send(report);
  });

  await app.register(
    async (guarded: App) => {
      requireSignIn(guarded, owner, ownerTokens);
      conversationRoutes(guarded, tasks, announcements);
      taskRoutes(guarded, tasks);
      fileRoutes(guarded, tasks.db);
    },
    { prefix: PREFIX },
  );
  return app;
}
