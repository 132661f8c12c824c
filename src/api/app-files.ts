import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

/** Beside the bundled program. */
const FOLDER = join(import.meta.dirname, 'ui');
const NOT_PAGES = /^\/(api|health|temporal|assets)([/?]|$)/;
const ASSET_NAME = /^\w[\w.-]{0,200}$/;

const TYPES: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

/** The build writes each file in these too. Browsers ask for Brotli only over HTTPS and on loopback. */
const ENCODINGS = [
  { name: 'br', suffix: '.br' },
  { name: 'gzip', suffix: '.gz' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "media-src 'self'",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

async function sendFile(request: FastifyRequest, reply: FastifyReply, path: string, caching: string) {
  const accepted = String(request.headers['accept-encoding']).split(/\s*,\s*/);
  const encoding = ENCODINGS.find(({ name }) => accepted.includes(name));
  const contents = await readFile(join(FOLDER, path + (encoding?.suffix ?? ''))).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!contents) return reply.callNotFound();

  return reply
    .headers({
      'content-type': TYPES[extname(path)] ?? 'application/octet-stream',
      ...(encoding && { 'content-encoding': encoding.name }),
      vary: 'accept-encoding',
      'cache-control': caching,
      'content-security-policy': POLICY,
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'same-origin',
    })
    .send(contents);
}

/** The web app. Its files are read when they are asked for, so it costs nothing until then. */
export function serveApp(app: FastifyInstance): void {
  const options = { config: { access: 'anyone' }, schema: { hide: true } } as const;

  app.get<{ Params: { name: string } }>('/assets/:name', options, (request, reply) => {
    const { name } = request.params;
    if (!ASSET_NAME.test(name)) return reply.callNotFound();
    return sendFile(request, reply, `assets/${name}`, 'public, max-age=31536000, immutable');
  });

  app.get('/*', options, (request, reply) =>
    NOT_PAGES.test(request.url) ? reply.callNotFound() : sendFile(request, reply, 'index.html', 'no-cache'),
  );
}
