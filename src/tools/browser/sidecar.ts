// Runs browsers apart from the service. Each WebSocket that brings the token gets a Chromium for as long as it lasts.
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { chromium } from 'playwright-core';
import { z } from 'zod';
import type { WebSettings } from '../../config/sections/web.ts';
import { Reach } from '../../contracts/egress.ts';
import type { Logger } from '../../contracts/logger.ts';
import { Problem } from '../../contracts/problem.ts';
import { createGuard } from '../../network/guard.ts';
import type { Resolve } from '../../network/lookups.ts';
import { isSameSecret } from '../../secrets/compare.ts';
import { ALLOWED_HOSTS_HEADER, BROWSER_HEADER, explainLaunch, launchOptions, tooManyBrowsers } from './chromium.ts';
import { type BrowserProxy, startProxy } from './proxy.ts';
import { trustingHome } from './trust.ts';

/** Finds out that the service's machine has vanished, which closes no socket. */
const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelay: 15_000 };

const Confinement = z.object({ reach: Reach.optional() });

interface SidecarParts {
  settings: WebSettings;
  host: string;
  port: number;
  log: Logger;
  resolve?: Resolve;
}

export async function startSidecar({ settings, host, port, log, resolve }: SidecarParts) {
  const token = settings.BROWSER_AGENT_SIDECAR_TOKEN;
  if (!token) throw new Problem('Set BROWSER_AGENT_SIDECAR_TOKEN to a long random value, the same as in Holdfast.');
  const isAuthorised = ({ headers }: IncomingMessage) => isSameSecret(headers.authorization ?? '', `Bearer ${token}`);
  const sessions = new Map<Duplex, Promise<unknown>>();
  const proxies = new Map<string, BrowserProxy>();

  async function confine(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const { reach } = Confinement.parse(await json(asked));
    const barred = proxies.get(String(asked.headers[BROWSER_HEADER]))?.confine(reach);
    response.writeHead(barred ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(barred));
  }

  async function lendBrowser({ headers }: IncomingMessage, client: Duplex): Promise<void> {
    const allowedHosts = String(headers[ALLOWED_HOSTS_HEADER] ?? '').split(',');
    using proxy = await startProxy(createGuard(() => allowedHosts, resolve));
    const name = String(headers[BROWSER_HEADER]);
    proxies.set(name, proxy);
    using _listed = { [Symbol.dispose]: () => proxies.delete(name) };
    using home = await trustingHome();
    const options = { ...launchOptions(settings, proxy.port, home?.path), host: '127.0.0.1' };
    await using browser = await chromium.launchServer(options).catch(explainLaunch);
    browser.on('close', () => client.destroy());

    const endpoint = new URL(browser.wsEndpoint().replace('ws', 'http'));
    const upgrade = request(endpoint, { headers: { ...headers, host: endpoint.host } }).end();
    upgrade.on('response', () => upgrade.destroy(new Problem('Run the same version of Holdfast in the sidecar.')));
    const [reply, upstream, early] = await once(upgrade, 'upgrade');
    const lines = Object.entries(reply.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
    client.write(early);
    await Promise.race([pipeline(client, upstream), pipeline(upstream, client)]).catch((error: unknown) =>
      log.debug({ err: error }, 'A connection broke'),
    );
    client.destroy();
  }

  const server = createServer(KEEP_ALIVE, (asked, response) => {
    if (!isAuthorised(asked)) response.writeHead(401).end();
    else if (asked.method === 'POST') confine(asked, response).catch(() => response.writeHead(400).end());
    else if (asked.url !== '/healthz') response.writeHead(404).end();
    else
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ ok: true, sessions: sessions.size }));
  });

  server.on('upgrade', (asked, client) => {
    client.on('error', () => client.destroy());
    if (!isAuthorised(asked)) return refuse(client, 401, 'Check BROWSER_AGENT_SIDECAR_TOKEN.');
    if (sessions.size >= settings.BROWSER_AGENT_SIDECAR_MAX_SESSIONS)
      return refuse(client, 503, tooManyBrowsers(settings));

    const session = lendBrowser(asked, client).catch((error: unknown) => {
      log.warn({ err: error }, 'A browser could not be lent');
      refuse(client, 500, error instanceof Problem ? error.message : "See the sidecar's log.");
    });
    sessions.set(
      client,
      session.finally(() => sessions.delete(client)),
    );
  });

  await once(server.listen(port, host), 'listening');
  const address = server.address();
  return {
    port: typeof address === 'object' && address ? address.port : port,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      for (const client of sessions.keys()) client.destroy();
      await Promise.all(sessions.values());
    },
  };
}

function refuse(client: Duplex, status: number, reason: string): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nContent-Length: ${Buffer.byteLength(reason)}`;
  client.end(`${head}\r\nConnection: close\r\n\r\n${reason}`, () => client.destroy());
}
