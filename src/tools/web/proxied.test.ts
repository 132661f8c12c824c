// The guard, the fetcher and the browser behind a proxy.
import { isIP } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { startResolver } from '../../../tests/fakes/web/resolver.ts';
import { redirectsTo, resolveTestNames, startSecureSite, startSite } from '../../../tests/fakes/web/site.ts';
import { noBrowser } from '../../../tests/harness/browser.ts';
import { chromiumPath } from '../../../tests/harness/chromium.ts';
import { far, noCertutil, noProxies, startProxy, useNetwork } from '../../../tests/harness/proxies.ts';
import { parseWebSettings } from '../../../tests/harness/tools.ts';
import { createGuard } from '../../network/guard.ts';
import { startChromium } from '../browser/chromium.ts';
import { Session } from '../browser/session.ts';
import { fetchGuarded } from './fetch.ts';

const PRIVATE = 'is a private or local address';

/** It stands for a public address, and is never connected to: the proxies know far.test as loopback. */
const PUBLIC = '93.184.215.14';

const answering =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: isIP(address) }));

const LOCAL_DNS = {
  absent: () => Promise.reject(new Error('EAI_AGAIN')),
  'fake-IP': answering('198.18.0.7', 'fdfe:dcba:9876::7'),
  poisoned: answering('31.13.64.1'),
};

async function get(guard, url) {
  await using fetched = await fetchGuarded(guard, url, { signal: new AbortController().signal, timeoutMs: 30_000 });
  return await text(fetched.body(2 ** 20));
}

describe.skipIf(noProxies).each(['http', 'socks5'])('behind a proxy of kind %s', (scheme) => {
  test('an allowed host is fetched, and no other private or unknown one', async () => {
    using proxy = await startProxy(scheme);
    using inner = await startSite({ '/': 'secret' });
    using site = await startSite({ '/': 'hello', '/name': redirectsTo(far(inner.url)), '/ip': redirectsTo(inner.url) });
    useNetwork({ ALL_PROXY: proxy.url });
    const allowed = () => [far(site.host)];
    const guard = createGuard(allowed, resolveTestNames);
    const withoutDns = createGuard(allowed, async () => []);

    expect(await get(withoutDns, far(site.url))).toBe('hello');
    for (const url of [far(inner.url), far(`${site.url}/name`), far(`${site.url}/ip`)]) {
      await expect(get(guard, url)).rejects.toThrow(PRIVATE);
    }
    await expect(get(withoutDns, far(inner.url))).rejects.toThrow(/could not be checked.*PROXY_DNS_URL/);
    expect(inner.visits).toEqual([]);
  });

  test.each(Object.keys(LOCAL_DNS))('a public site is read although local DNS is %s', async (kind) => {
    using proxy = await startProxy(scheme);
    using resolver = await startResolver({ 'far.test': ['alias.test.', PUBLIC] });
    using site = await startSecureSite({ '/': 'hello', '/ip': redirectsTo(resolver.url) });
    useNetwork({ ALL_PROXY: proxy.url, PROXY_DNS_URL: far(resolver.url), NODE_EXTRA_CA_CERTS: site.authorityFile });
    const guard = createGuard(() => [], LOCAL_DNS[kind]);

    expect(await get(guard, far(site.url))).toBe('hello');
    await expect(get(guard, far(`${site.url}/ip`))).rejects.toThrow(PRIVATE);
    expect(resolver.asked.sort()).toEqual(kind === 'poisoned' ? [] : ['far.test A', 'far.test AAAA']);
  });

  test('the proxy is given the address that was checked, and the site its name', async () => {
    using proxy = await startProxy(scheme);
    using site = await startSite({ '/': (request, response) => response.end(request.headers.host) });
    useNetwork({ ALL_PROXY: proxy.url });
    const checked = async () => [
      { address: '::1', family: 6 },
      { address: '127.0.0.1', family: 4 },
    ];
    expect(await get(checked, `http://unknown.test:${site.port}`)).toBe(`unknown.test:${site.port}`);
    await expect.poll(() => proxy.log).toContain(site.host);
  });
});

describe('the verdict on a name that a proxy would resolve', () => {
  const NAMES = {
    'public.test': [PUBLIC],
    'home.test': ['127.0.0.1'],
    'both.test': [PUBLIC, 'fd00::1'],
    'broken.test': 'SERVFAIL',
  };
  const pinned = [{ address: PUBLIC, family: 4 }];

  /** The guard only decides, so no proxy has to run. */
  async function verdict(resolve, url, settings = {}) {
    using resolver = await startResolver(NAMES);
    useNetwork({ ALL_PROXY: 'proxy.test', PROXY_DNS_URL: resolver.url, ...settings });
    return await createGuard(
      () => [],
      resolve,
    )(new URL(url)).then(
      (addresses) => addresses ?? 'by name',
      (error) => error.message,
    );
  }

  test.each(['absent', 'fake-IP'])('is no for all that is private or unknown, with local DNS %s', async (kind) => {
    const on = (host, settings?) => verdict(LOCAL_DNS[kind], `http://${host}`, settings);
    for (const host of ['home.test', 'both.test', '10.0.0.1', '198.18.0.7', '[::ffff:127.0.0.1]', '192.0.2.1'])
      expect(await on(host)).toContain(PRIVATE);
    for (const host of ['localhost', 'localhost.', 'a.localhost', 'router', 'nas.lan', 'db.internal'])
      expect(await on(host, { PROXY_GUARDS_ITSELF: true })).toMatch(/not found|not contacted/);
    expect(await on('intranet.test')).toContain('If only the proxy in ALL_PROXY knows the name');
    expect(await on('broken.test')).toContain('could not be checked');
    expect(await on('public.test')).toBe('by name');
  });

  test('does not wait for local DNS that never answers', async () => {
    const silence = Promise.withResolvers();
    expect(await verdict(() => silence.promise, 'https://public.test')).toBe('by name');
    silence.resolve([]);
  });

  test('is the address from outside where local DNS gives a private one, and for plain http over SOCKS', async () => {
    expect(await verdict(answering('127.0.0.1'), 'https://public.test')).toEqual(pinned);
    expect(await verdict(answering('10.1.1.1'), 'https://intranet.test')).toContain(PRIVATE);
    const socks = { ALL_PROXY: 'socks5://proxy.test' };
    expect(await verdict(LOCAL_DNS.poisoned, 'http://public.test', socks)).toEqual(pinned);
    expect(await verdict(answering(PUBLIC), 'http://broken.test', socks)).toEqual(pinned);
  });

  test('is left to a proxy that guards itself, unless the name is known to be private', async () => {
    const trusting = { PROXY_GUARDS_ITSELF: true };
    expect(await verdict(LOCAL_DNS.absent, 'https://broken.test', trusting)).toBe('by name');
    expect(await verdict(answering('10.1.1.1'), 'https://public.test', trusting)).toContain(PRIVATE);
  });

  test('names the setting where addresses are made up and no proxy is set', async () => {
    expect(await verdict(LOCAL_DNS['fake-IP'], 'https://public.test', { ALL_PROXY: '' })).toMatch(/made-up.*ALL_PROXY/);
  });
});

async function openSession(guard, stack) {
  const settings = parseWebSettings({ CHROMIUM_PATH: chromiumPath, CHROMIUM_SANDBOX: false });
  return stack.adopt(await Session.open(await startChromium(settings, guard), guard), (open) => open.close());
}

test.skipIf(noProxies || noBrowser)(
  'plain http is read with fake-IP DNS and no tunnel, in the browser too',
  async () => {
    using proxy = await startProxy('http', { user: 'ann', password: 'right', tunnelsOnlyTo: 443 });
    using resolver = await startResolver({ 'far.test': [PUBLIC] });
    using site = await startSite({ '/': '<script src="/title.js"></script>', '/title.js': 'document.title = "Far"' });
    useNetwork({ HTTP_PROXY: proxy.url, PROXY_DNS_URL: resolver.url });
    const guard = createGuard(() => [], LOCAL_DNS['fake-IP']);
    expect(await get(guard, far(site.url))).toContain('<script');

    await using stack = new AsyncDisposableStack();
    const session = await openSession(guard, stack);
    await session.navigate(new URL(far(site.url)), 60_000);
    expect(await (await session.page()).title()).toBe('Far');
    useNetwork({ HTTP_PROXY: proxy.host, PROXY_DNS_URL: resolver.url });
    await expect(session.navigate(new URL(far(site.url)), 60_000)).rejects.toThrow('wants another user name');
  },
);

test.skipIf(noProxies || noBrowser || noCertutil)(
  'the browser takes the proxy and the authority, guarded',
  async () => {
    using proxy = await startProxy('http', { user: 'ann', password: 'right' });
    using inner = await startSecureSite({ '/': 'secret' });
    using site = await startSecureSite({ '/': '<title>Far</title>' });
    useNetwork({ HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: site.authorityFile });
    const allowed = [far(site.host)];
    const guard = createGuard(() => allowed, resolveTestNames);
    await using stack = new AsyncDisposableStack();
    const session = await openSession(guard, stack);
    const visit = (url) => session.navigate(new URL(far(url)), 60_000);

    await visit(site.url);
    const page = await session.page();
    expect(await page.title()).toBe('Far');
    const refused = page.waitForEvent('requestfailed', (request) => request.url().startsWith(far(inner.url)));
    await page.setContent(`<img src="${far(inner.url)}">`);
    expect((await refused).failure().errorText).toMatch(/ERR_CONNECTION_(CLOSED|RESET)/);
    await expect(visit(inner.url)).rejects.toThrow(PRIVATE);
    expect(proxy.log).toContain(far(site.host));
    expect(proxy.log).not.toContain(`:${inner.port}`);

    allowed.push(far(inner.host));
    await expect(visit(inner.url)).rejects.toThrow(/is not trusted.*NODE_EXTRA_CA_CERTS/);
    useNetwork({ HTTPS_PROXY: proxy.host });
    await expect(visit(inner.url)).rejects.toThrow(/the proxy in HTTPS_PROXY, \S+ wants another user name.*407/);
    expect(inner.visits).toEqual([]);
  },
);
