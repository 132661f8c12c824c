import { once } from 'node:events';
import { createServer } from 'node:http';

/** A server on loopback. A route is HTML, or a handler. `visits` holds every path that was asked for. */
export async function startSite(routes = {}) {
  const visits: string[] = [];
  const server = createServer((request, response) => {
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
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const close = () => server.close().closeAllConnections();
  return {
    routes,
    visits,
    port,
    host: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}`,
    close,
    [Symbol.dispose]: close,
  };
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
