import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { redirectsTo, resolveTestNames, serves, startSite } from '../../../tests/fakes/web/site.ts';
import { webSettings } from '../../config/sections/web.ts';
import { createGuard } from '../../network/guard.ts';
import { fetchGuarded } from './fetch.ts';
import { hostsOf } from './urls.ts';

const PRIVATE = 'is a private or local address';

async function get(url, { allowed = ['site.test'], resolve = resolveTestNames, timeoutMs = 30_000 } = {}) {
  const guard = createGuard(() => allowed, resolve);
  await using fetched = await fetchGuarded(guard, url, { signal: new AbortController().signal, timeoutMs });
  return await text(fetched.body(2 ** 20));
}

describe('the guard, which connects to nothing', () => {
  const verdict = (...addresses) =>
    createGuard(
      () => [],
      async () => addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 })),
    )(new URL('http://name.test'));

  test.each([
    ...['127.0.0.2', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.1.1', '100.64.0.1', '224.0.0.1'],
    ...['::1', '::', 'fe80::1', 'fd00::1', '::ffff:10.0.0.1', '::a00:1', '64:ff9b::a00:1', '2002:a00:1::'],
  ])('refuses a name that resolves to %s, even among public addresses', async (address) => {
    await expect(verdict('11.1.1.1', address)).rejects.toThrow(PRIVATE);
  });

  test('lets public addresses pass', async () => {
    await expect(verdict('11.1.1.1', '2a00:1::1', '64:ff9b::b01:101')).resolves.toHaveLength(3);
  });

  test('reads hosts as people and models write them', () => {
    const typed = 'Wiki.LAN, localhost:3000;[::1]:80 пример.test';
    const parsed = ['wiki.lan', 'localhost:3000', '[::1]:80', 'xn--e1afmkfd.test'];
    expect(webSettings.WEB_ALLOWED_HOSTS.parse(typed)).toEqual(parsed);
    for (const wrong of ['http://wiki.lan', '10.0.0.0/8', '*', 'a:99999']) {
      expect(() => webSettings.WEB_ALLOWED_HOSTS.parse(wrong)).toThrow('with no scheme');
    }
    expect(hostsOf('A.test/x', 'b.test:81/x', ' http://c.test', 'not one', undefined)).toEqual([
      'a.test',
      'b.test',
      'c.test',
    ]);
  });
});

test('a private host is never contacted, however it is spelt or reached', async () => {
  using inner = await startSite({ '/': 'secret' });
  using site = await startSite({
    '/name': redirectsTo(`http://inner.test:${inner.port}/`),
    '/port': redirectsTo(`http://site.test:${inner.port}/`),
    '/address': redirectsTo(inner.url),
  });
  const urls = [
    ...['inner.test', '127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'].map(
      (host) => `http://${host}:${inner.port}`,
    ),
    ...Object.keys(site.routes).map((path) => `http://site.test:${site.port}${path}`),
  ];
  for (const url of urls) await expect(get(url, { allowed: [`site.test:${site.port}`] })).rejects.toThrow(PRIVATE);
  expect(site.visits).toEqual(['/name', '/port', '/address']);
  expect(inner.visits).toEqual([]);
});

test('a name is resolved once, so the address that was checked is the one connected to', async () => {
  using site = await startSite({ '/': 'hello' });
  const asked = [];
  const resolve = (name) => resolveTestNames(asked[asked.push(name) - 1]);
  expect(await get(`http://site.test:${site.port}`, { resolve })).toBe('hello');
  expect(asked).toEqual(['site.test']);
});

test('names that do not resolve are looked up two at a time, and given up at the deadline', async () => {
  const asked = [];
  const answer = Promise.withResolvers();
  const resolve = (name) => asked.push(name) && answer.promise;
  const gets = ['a', 'b', 'c'].map((name) => get(`http://${name}.test`, { resolve, timeoutMs: 50 }));
  await Promise.all(gets.map((getting) => expect(getting).rejects.toThrow('took longer than 0.05 s')));

  answer.resolve([]);
  await expect(get('http://d.test', { resolve })).rejects.toThrow('was not found');
  expect(asked).toEqual(['a.test', 'b.test', 'd.test']);
});

test('redirects, bytes and time are capped, and each failure names its cause', async () => {
  using site = await startSite({
    '/moved': redirectsTo(Buffer.from('/é').toString('latin1')),
    '/%C3%A9': serves('text/plain', gzipSync('arrived'), { 'content-encoding': 'gzip' }),
    '/loop': redirectsTo('/loop'),
    '/file': redirectsTo('file:///nothing'),
    '/bomb': serves('text/html', gzipSync(Buffer.alloc(2 ** 24)), { 'content-encoding': 'gzip' }),
    '/huge': (_, response) => response.writeHead(200, { 'content-length': 2 ** 32 }).write('a'),
    '/drip': (_, response) => response.write('a'),
    '/cut': (request) => request.socket.destroy(),
  });
  const at = (path, options) => get(`http://site.test:${site.port}${path}`, options);

  expect(await at('/moved')).toBe('arrived');
  await expect(at('/loop')).rejects.toThrow('redirects more than 5 times');
  await expect(at('/file')).rejects.toThrow('redirects to no web address');
  await expect(at('/bomb')).rejects.toThrow('larger than the limit of 1 MB');
  await expect(at('/huge')).rejects.toThrow('larger than the limit of 1 MB');
  await expect(at('/drip', { timeoutMs: 100 })).rejects.toThrow('took longer than 0.1 s');
  await expect(at('/cut')).rejects.toThrow(/The connection to site.test:\d+ failed/);
  await expect(at('/missing')).rejects.toThrow('answered 404 Not Found.');
  await expect(get('http://nowhere.invalid')).rejects.toThrow('was not found');
  await expect(get('file:///nothing')).rejects.toThrow('starts with http');
  await expect(get('http://me:pw@site.test')).rejects.toThrow('without a user name');
});
