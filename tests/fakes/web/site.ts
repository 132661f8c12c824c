import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../harness/ports.ts';

/** A server on loopback. A route is HTML, or a handler. `visits` holds every path that was asked for. */
export async function startSite(routes = {}, server = createServer()) {
  const visits: string[] = [];
  server.on('request', (request, response) => {
    const url = new URL(request.url, 'http://site');
    visits.push(url.pathname);
    const route = routes[url.pathname];
    if (typeof route === 'function') return route(request, response, url);
    response.writeHead(route ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' }).end(route ?? 'Not found');
  });
  server.on('upgrade', (request, socket) => {
    visits.push(request.url);
    socket.destroy();
  });
  await once(server.listen(await freePort(), '127.0.0.1'), 'listening');
  const { port } = server.address();
  const close = () => server.close().closeAllConnections();
  return {
    server,
    routes,
    visits,
    port,
    host: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}`,
    close,
    [Symbol.dispose]: close,
  };
}

/** The same over TLS, for 127.0.0.1 and far.test, under an authority of its own. */
export async function startSecureSite(routes) {
  const folder = mkdtempSync(join(tmpdir(), 'site-'));
  const issue = (name: string, rest: string) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`;
    const args = `${request} -keyout ${name}.key -out ${name}.pem ${rest}`.split(' ');
    execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
    return { key: readFileSync(join(folder, `${name}.key`)), cert: readFileSync(join(folder, `${name}.pem`)) };
  };
  const authority = new X509Certificate(issue('authority', '-days 2').cert);
  const names = '-addext subjectAltName=DNS:far.test,IP:127.0.0.1 -addext basicConstraints=CA:FALSE';
  const server = createSecureServer(issue('site', `-days 1 -CA authority.pem -CAkey authority.key ${names}`));
  server.on('close', () => rmSync(folder, { recursive: true }));
  const site = await startSite(routes, server);
  return { ...site, url: `https://${site.host}`, authority, authorityFile: join(folder, 'authority.pem') };
}

export const redirectsTo = (location: string) => (_, response) => response.writeHead(302, { location }).end();

export const serves =
  (type: string, body, headers = {}) =>
  (_, response) =>
    response.writeHead(200, { 'content-type': type, ...headers }).end(body);

/** Knows only names that end in .test, all of them on loopback, so no test can reach anything else by name. */
export async function resolveTestNames(hostname: string) {
  if (!hostname.endsWith('.test')) throw new Error('ENOTFOUND');
  return [{ address: '127.0.0.1', family: 4 }];
}
