import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { WebSocket } from 'undici';
import { describe, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { startSecureSite, startSite } from '../../tests/fakes/web/site.ts';
import { freePort } from '../../tests/harness/ports.ts';
import { far, noProxies, startProxy, useNetwork } from '../../tests/harness/proxies.ts';
import { Settings } from '../config/settings.ts';
import { dispatcher, fetch } from './fetch.ts';
import { destinationOf, proxyFor } from './routes.ts';

const byFetch = (url) =>
  fetch(url).then(
    (response) => response.text(),
    (error) => error.cause.message,
  );
const byNodeAgent = (url) =>
  once((url.startsWith('https') ? https : http).get(url), 'response').then(
    ([response]) => text(response),
    (error) => error.message,
  );

describe('the route', () => {
  const routeOf = (url, settings) => proxyFor(Settings.parse(settings), destinationOf(new URL(url)))?.setting;

  test("is the scheme's own proxy, or else ALL_PROXY", () => {
    const settings = { HTTPS_PROXY: 'proxy.test:3128', ALL_PROXY: 'socks5h://proxy.test' };
    expect(routeOf('https://a.test', settings)).toBe('HTTPS_PROXY');
    expect(routeOf('http://a.test', settings)).toBe('ALL_PROXY');
    expect(routeOf('http://a.test', { HTTPS_PROXY: 'proxy.test' })).toBeUndefined();
  });

  test.each([
    ...['localhost', '127.0.0.2', '[::1]', '0.0.0.0', '[::ffff:127.0.0.1]', '192.168.1.5', '100.100.1.1', '[fd00::1]'],
    ...['ollama', 'gpu.local', 'host.docker.internal', 'a.localhost'],
  ])('to %s is direct by default', (host) => {
    expect(routeOf(`http://${host}:11434`, { ALL_PROXY: 'proxy.test' })).toBeUndefined();
  });

  test.each([
    ['*', 'a.test', true],
    ['A.test', 'b.a.test.', true],
    ['.a.test', 'a.test', true],
    ['x, *.a.test', 'b.a.test', true],
    ['a.test', 'ba.test', false],
    ['a.test:80', 'a.test', true],
    ['a.test:81', 'a.test', false],
    ['203.0.113.0/24', '203.0.113.9', true],
    ['203.0.113.0/33, 203.0.113.0/, 113.9, <local>', '203.0.113.9', false],
    ['[2001:db8::1]:80', '[2001:db8::1]', true],
    ['2001:db8::/32', '[2001:db8::1]', true],
  ])('with NO_PROXY=%s, is %s direct? %s', (NO_PROXY, host, isDirect) => {
    expect(routeOf(`http://${host}`, { ALL_PROXY: 'proxy.test', NO_PROXY })).toBe(isDirect ? undefined : 'ALL_PROXY');
  });
});

describe.skipIf(noProxies).each([
  ['http', byFetch],
  ['http', byNodeAgent],
  ['socks5', byFetch],
  ['socks5', byNodeAgent],
])('through a proxy of kind %s, %o', (scheme, get) => {
  // tinyproxy's own file takes no punctuation.
  const login = { user: 'ann', password: scheme === 'http' ? 'right' : 'p@ss/wörd:%' };

  test('a site is reached, with TLS once its authority is trusted', async () => {
    using proxy = await startProxy(scheme, login);
    using plain = await startSite({ '/': 'plain' });
    using secure = await startSecureSite({ '/': 'secure' });
    useNetwork({ ALL_PROXY: proxy.url.replace('socks5', 'socks5h') });
    expect(await get(far(plain.url))).toBe('plain');
    expect(await get(far(secure.url))).toMatch(/^the certificate of far.test is not trusted.* NODE_EXTRA_CA_CERTS$/);

    useNetwork({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: secure.authorityFile });
    expect(await get(far(secure.url))).toBe('secure');
  });

  test('each failure names the cause and the setting, and loopback is still reached', async () => {
    using proxy = await startProxy(scheme, login);
    using site = await startSite({ '/': 'hello' });
    const through = (HTTP_PROXY, url = far(site.url)) => {
      useNetwork({ HTTP_PROXY });
      return get(url);
    };
    const named = `the proxy in HTTP_PROXY, ${proxy.host},`;
    const closed = await freePort();

    for (const wrong of ['', 'ann:wrong@']) {
      expect(await through(`${scheme}://${wrong}${proxy.host}`)).toMatch(
        `${named} wants another user name or password`,
      );
    }
    // An HTTP proxy that is handed a request answers with a page of its own.
    expect(await through(proxy.url, `http://far.test:${closed}`)).toMatch(
      scheme === 'http' ? 'Unable to connect' : `${named} did not connect to far.test:`,
    );
    useNetwork({ ALL_PROXY: proxy.url });
    expect(await get(`https://far.test:${closed}`)).toMatch(`did not connect to far.test:${closed}`);
    const dead = `${scheme}://127.0.0.1:${closed}`;
    expect(await through(dead)).toBe(`the proxy in HTTP_PROXY, 127.0.0.1:${closed}, cannot be reached: ECONNREFUSED`);
    expect(site.visits).toEqual([]);
    expect(await through(dead, site.url)).toBe('hello');
  });
});

describe.skipIf(noProxies)('plain http through an HTTP proxy', () => {
  const login = { user: 'ann', password: 'right' };

  test('needs no tunnel, carries bodies both ways, and keeps the login from the site', async () => {
    using proxy = await startProxy('http', { ...login, tunnelsOnlyTo: 443 });
    using site = await startSite({
      '/': (request, response) => response.end(`${request.url} ${request.headers['proxy-authorization']}`),
      '/echo': async (request, response) => response.setHeader('set-cookie', 'a=1').end(await text(request)),
      '/locked': (_, response) => response.writeHead(401).end('Sign in'),
    });
    useNetwork({ HTTP_PROXY: proxy.url });
    for (const get of [byFetch, byFetch, byNodeAgent, byNodeAgent])
      expect(await get(far(`${site.url}/?q=%C3%A9`))).toBe('/?q=%C3%A9 undefined');

    const body = 'é'.repeat(2 ** 20);
    const echoed = await fetch(far(`${site.url}/echo`), { method: 'POST', body });
    expect(echoed.headers.getSetCookie()).toEqual(['a=1']);
    expect((await echoed.text()) === body).toBe(true);
    expect(await byFetch(far(`${site.url}/locked`))).toBe('Sign in');
    expect(proxy.log).not.toContain('CONNECT far.test');
  });

  test('streams, fails on an answer that is cut short, and hangs up when its reader does', async () => {
    using proxy = await startProxy('http', { tunnelsOnlyTo: 443 });
    const answers = [];
    using site = await startSite({
      '/': (_, response) => answers.push(response) && response.writeHead(200).write('first'),
    });
    useNetwork({ HTTP_PROXY: proxy.url });
    const begun = async () => {
      const reader = (await fetch(far(site.url))).body.getReader();
      expect(Buffer.from((await reader.read()).value).toString()).toBe('first');
      return reader;
    };
    const cut = await begun();
    answers[0].destroy();
    await expect(cut.read()).rejects.toThrow('terminated');
    await (await begun()).cancel();
    await once(answers[1], 'close');
  });

  test('becomes a tunnel for a WebSocket', async () => {
    using proxy = await startProxy('http', login);
    await using server = http.createServer().listen(0, '127.0.0.1');
    new WebSocketServer({ server }).on('connection', (peer) => peer.on('message', (said) => peer.send(`${said}!`)));
    await once(server, 'listening');
    useNetwork({ HTTP_PROXY: proxy.url });
    const client = new WebSocket(`ws://far.test:${server.address().port}`, { dispatcher });
    await once(client, 'open');
    client.send('hello');
    expect((await once(client, 'message'))[0].data).toBe('hello!');
    client.close();
    await once(client, 'close');
  });
});

test.each(['http', 'socks5'])('a proxy of kind %s that hangs up is named', async (scheme) => {
  await using rude = createServer((socket) => socket.resetAndDestroy()).listen(0, '127.0.0.1');
  await once(rude, 'listening');
  useNetwork({ ALL_PROXY: `${scheme}://127.0.0.1:${rude.address().port}` });
  expect(await byFetch('http://far.test')).toMatch(/^the proxy in ALL_PROXY, \S+ (did not|cannot be reached)/);
});

test.skipIf(noProxies)('a proxy may itself speak TLS', async () => {
  using proxy = await startProxy('http');
  using site = await startSecureSite({ '/': 'hello' });
  site.server.on('connect', ({ url }, client) => {
    const inner = connect(new URL(proxy.url).port, '127.0.0.1');
    inner.write(`CONNECT ${url} HTTP/1.1\r\n\r\n`);
    void Promise.allSettled([pipeline(client, inner), pipeline(inner, client)]);
  });
  useNetwork({ HTTPS_PROXY: site.url });
  expect(await byFetch(far(site.url))).toMatch(/^the proxy in HTTPS_PROXY.* is not trusted/);
  useNetwork({ HTTPS_PROXY: site.url, NODE_EXTRA_CA_CERTS: site.authorityFile });
  expect(await byFetch(far(site.url))).toBe('hello');
});

test('the file of authorities may be DER or a bundle from Windows, and a wrong one is named', async () => {
  using site = await startSecureSite({ '/': (_, response) => response.setHeader('connection', 'close').end('hello') });
  const trusting = (name, content) => {
    const file = `${site.authorityFile}.${name}`;
    if (content) writeFileSync(file, content);
    useNetwork({ NODE_EXTRA_CA_CERTS: file });
    return byFetch(site.url);
  };
  expect(await trusting('der', site.authority.raw)).toBe('hello');
  expect(await trusting('pem', `\uFEFF# Ours\n${site.authority}`.replaceAll('\n', '\r\n'))).toBe('hello');
  expect(await trusting('missing')).toMatch(
    /^NODE_EXTRA_CA_CERTS names .*missing, which gives no certificate: ENOENT$/,
  );
  expect(await trusting('txt', 'words')).toMatch('which gives no certificate');
});
