import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { redirectsTo, resolveTestNames, serves, startSite } from '../../../tests/fakes/web/site.ts';
import { noBrowser } from '../../../tests/harness/browser.ts';
import { chromiumPath } from '../../../tests/harness/chromium.ts';
import { callerOf, inFrame, parseWebSettings, reachWith } from '../../../tests/harness/tools.ts';
import { createGuard } from '../../network/guard.ts';
import { perform, RESULT_CHARS } from './actions.ts';
import { adFilters } from './ads.ts';
import { startChromium } from './chromium.ts';
import { browserFamily } from './index.ts';
import { extractFromDom } from './reading.ts';
import { Session } from './session.ts';
import { startSidecar } from './sidecar.ts';

const SHOP = `<title>Shop</title>
  <form action="/ordered"><label>Name <input name="name"></label>
    <select name="size" aria-label="Size"><option>S<option>L</select><button onclick="return confirm('Sure?')">Order</button></form>
  <ul><li><b>Kelp</b> <a href="/kelp" target="_blank">more</a><li><b>Wrack</b></ul>
  <script>console.log('ready'); fetch('/api/stock').then((r) => r.json()).then(({ left }) => document.body.append(left + ' left'))</script>
  <script>missing()</script>`;

const FILTERS = join(import.meta.dirname, '../../../tests/samples/filters.txt');

const lookedUp = [];
const resolve = (name) => resolveTestNames(lookedUp[lookedUp.push(name) - 1]);
let site: Awaited<ReturnType<typeof startSite>>;
let inner: typeof site;
const at = (path, host = 'site.test') => `http://${host}:${site.port}${path}`;

beforeAll(async () => {
  inner = await startSite({ '/': 'secret' });
  site = await startSite({
    '/': SHOP,
    '/api/stock': serves('application/json', '{"left":3}'),
    '/ads/page':
      '<script src="/ads/banner.js"></script><script src="/ads/wanted.js"></script><script src="/app.js"></script>Loaded',
    '/kelp': '<title>Kelp</title>',
    '/login': `<title>Login</title><input onclick="popup = window.open('/popup')">`,
    '/popup': '<title>Popup</title><input autofocus>',
    '/strict': serves('text/html', '<title>Strict</title>', { 'content-security-policy': "script-src 'none'" }),
    '/big.json': serves('application/json', JSON.stringify('a'.repeat(2 ** 21))),
    '/ordered': (_, response, url) => response.setHeader('content-type', 'text/html').end(`<h1>${url.search}</h1>`),
    '/sends': (_, response) =>
      response.setHeader('content-type', 'text/html').end(`<title>Sends</title>
        <link rel="dns-prefetch" href="//prefetch.test"><link rel="preconnect" href="http://preconnect.test:${site.port}">
        <img src="${at('/sent', 'picture.test')}"><form method="post" action="${at('/sent', 'form.test')}"><button>Go</button></form>`),
    '/to-far': (...args) => redirectsTo(at('/sent', 'far.test'))(...args),
    '/stream': (_, response) => response.writeHead(200, { 'access-control-allow-origin': '*' }).write('a'),
    '/away': redirectsTo(`http://inner.test:${inner.port}/`),
  });
});

afterAll(() => {
  site.close();
  inner.close();
});

function settingsWith(changes = {}) {
  const typed = { BROWSER_AGENT_ENABLED: true, CHROMIUM_PATH: chromiumPath, CHROMIUM_SANDBOX: false };
  return parseWebSettings({ ...typed, WEB_ALLOWED_HOSTS: `site.test:${site.port} far.test:${site.port}`, ...changes });
}

async function openBrowser(settings) {
  const guard = createGuard(() => settings.WEB_ALLOWED_HOSTS, resolve);
  const isAd = await adFilters()(settings);
  const session = await Session.open(await startChromium(settings, guard), guard, { isAd });
  const context = {};
  const call = callerOf(browserFamily({ browsers: { of: async () => session }, settings: () => settings }), context);
  const act = (kind, args = {}, timeout_ms = 60_000) =>
    call('browser_execute', { action: { kind, ...args }, timeout_ms });
  return { session, call, act, context };
}

/** The browser was opened while its chat was not guarded. */
async function expectWithinReach({ act, call, context }) {
  const run = (expression) => act('execute_javascript', { expression });
  await act('navigate', { url: at('/kelp') });
  await run(
    `fetch('${at('/stream', 'far.test')}').then((reply) => { window.ended = reply.text().catch(() => 'cut') })`,
  );
  context.reach = reachWith({ named: ['site.test'] });
  lookedUp.length = 0;
  expect(await run('ended')).toMatch(
    /"cut".*not contacted: far.test. If the work needs one, name it in browser_execute's hosts/s,
  );

  expect(await act('navigate', { url: at('/to-far') })).toMatch(
    /^FAILED: The page was not loaded.\n.*not contacted: far.test/,
  );
  expect(await act('navigate', { url: at('/sends') })).toMatch(/\nSends\n.*<\/outside-data>\n.*picture.test/s);
  const told = await run(`Promise.all([
    fetch('${at('/sent', 'script.test')}').catch(() => {}),
    fetch('http://pypi.org:${site.port}').catch(() => {}),
    new Promise((done) => { new WebSocket('ws://socket.test:${site.port}').onerror = done }),
    new Promise((done) => {
      const turn = { urls: 'turn:turn.test:${site.port}?transport=tcp', username: 'a', credential: 'b' };
      const peer = new RTCPeerConnection({ iceServers: [turn, { urls: 'stun:stun.test:${site.port}' }] });
      peer.onicecandidate = peer.onicecandidateerror = done;
      peer.createDataChannel('');
      peer.setLocalDescription();
    }),
  ])`);
  for (const words of ['script.test', 'socket.test', 'pypi.org may be read on ports 80 and 443 only'])
    expect(told).toContain(words);
  expect(await act('click_selector', { selector: 'button' })).toContain('form.test');
  expect([lookedUp.filter((name) => name !== 'site.test'), site.visits.includes('/sent')]).toEqual([[], false]);

  context.reach = reachWith({ approved: ['far.test'] });
  await call('browser_execute', { action: { kind: 'wait', ms: 0 }, hosts: ['far.test'] });
  context.reach = reachWith();
  expect(inFrame(await act('navigate', { url: at('/kelp', 'far.test') }))).toMatch(/^Kelp/);
  context.reach = undefined;
  expect(inFrame(await act('navigate', { url: at('/kelp') }))).toMatch(/^Kelp/);
}

async function expectGuarded({ act }) {
  for (const url of [inner.url, `http://localhost.test:${inner.port}`, at('/away')]) {
    expect(await act('navigate', { url })).toMatch(/^FAILED: \S+ is a private or local address/);
  }
  expect(await act('navigate', { url: 'file:///nothing' })).toMatch(/^FAILED: Give a web address/);

  await using udp = createSocket('udp4').on('message', () => inner.visits.push('UDP'));
  await once(udp.bind(0, '127.0.0.1'), 'listening');
  await act('navigate', { url: at('/kelp') });
  const expression = `Promise.all([
    ...['${inner.url}', 'http://localhost:${inner.port}', '/away'].map((url) => fetch(url, { mode: 'no-cors' }).then(() => 'reached', () => 'refused')),
    new Promise((done) => { new WebSocket('ws://${inner.host}').onerror = () => done('refused') }),
    new Promise((done) => {
      const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udp.address().port}' }] });
      peer.onicecandidate = ({ candidate }) => done(candidate ? 'reached' : 'refused');
      peer.createDataChannel('');
      peer.setLocalDescription();
    }),
  ]).then((outcomes) => outcomes.join(' '))`;
  expect(inFrame(await act('execute_javascript', { expression }))).toMatch(/^"(refused ?){5}"/);
  expect(inner.visits).toEqual([]);
}

describe.skipIf(noBrowser)('a local browser', () => {
  let browser: Awaited<ReturnType<typeof openBrowser>>;
  beforeAll(async () => {
    browser = await openBrowser(settingsWith());
    return () => browser.session.close();
  });

  test('is read, as an outline, as data and as logs', async () => {
    const { act, call } = browser;
    const steps = [
      { kind: 'navigate', url: at('/') },
      { kind: 'wait_for_text', text: '3 left' },
    ];
    expect(inFrame(await act('script', { steps }))).toMatch(/^Shop\nhttp:.*button "Order" \[ref=\w+\]/s);

    const extract = async (args) =>
      inFrame(await call('browser_extract', args))
        .split('\n')
        .map((line) => JSON.parse(line));
    expect(await extract({ selector: 'li b' })).toEqual(['Kelp', 'Wrack']);
    expect(await extract({ selector: 'a', attribute: 'href' })).toEqual(['/kelp']);
    expect(await extract({ selector: 'li', fields: { name: 'b', link: 'a@href' } })).toEqual([
      { name: 'Kelp', link: '/kelp' },
      { name: 'Wrack', link: null },
    ]);
    expect(await extract({ source: 'network', url_pattern: '*/api/*', method: 'get', status_code: 200 })).toEqual([
      { method: 'GET', url: at('/api/stock'), status: 200, body: '{"left":3}' },
    ]);
    expect(inFrame(await call('browser_debug'))).toMatch(
      /log: ready\nuncaught: missing is not defined.*GET \S+stock 200/s,
    );
  });

  test('fills in a form, answers its dialog and follows a new tab', async () => {
    const { act, call } = browser;
    await act('navigate', { url: at('/') });
    const [, ref] = /textbox "Name" \[ref=(\w+)\]/.exec(await call('browser_observe'));
    const steps = [
      { kind: 'fill', selector: ref, value: 'Ад' },
      { kind: 'type_text', text: 'a' },
      { kind: 'select_option', selector: 'select', value: 'L' },
      { kind: 'get_element_value', selector: 'input' },
      { kind: 'click_selector', selector: 'text=Order' },
    ];
    const ordered = inFrame(await act('script', { steps }));
    expect(ordered).toMatch(
      /^"Адa"\n.*A dialog \(confirm\) was accepted: Sure\?.*heading "\?name=%D0%90%D0%B4a&size=L"/s,
    );

    expect(inFrame(await act('go_back'))).toMatch(/^Shop/);
    await act('click_selector', { selector: 'a' });
    await expect.poll(async () => inFrame(await call('browser_observe', { screenshot: false }))).toMatch(/^Kelp/);
    expect(inFrame(await act('close_tab'))).toMatch(/^Shop/);
  });

  test('a popup gets nothing that is typed until the model has been shown it', async () => {
    const { act, call } = browser;
    const loaded = `new Promise((done) => setInterval(() => popup.document.title && done(), 20))`;
    const steps = [
      { kind: 'navigate', url: at('/login') },
      { kind: 'click_selector', selector: 'input' },
      { kind: 'execute_javascript', expression: loaded },
      { kind: 'fill', selector: 'input', value: 'secret' },
    ];
    expect(await act('script', { steps })).not.toMatch(/^FAILED/);
    await expect.poll(async () => inFrame(await call('browser_observe', { screenshot: false }))).toMatch(/^Popup/);
    expect(inFrame(await act('get_element_value', { selector: 'input' }))).toMatch(/^""\n\nPopup/);
    const back = [{ kind: 'close_tab' }, { kind: 'get_element_value', selector: 'input' }];
    expect(inFrame(await act('script', { steps: back }))).toMatch(/^"secret"\n\nLogin/);
  });

  test('what is too large stays in the browser', async () => {
    const { act, call, session } = browser;
    await act('navigate', { url: at('/strict') });
    const expression = `document.body.innerHTML = '<p style="font-size: 0">' + 'a'.repeat(6e6); fetch('/big.json').then((r) => r.text())`;
    expect(await perform(session, { kind: 'execute_javascript', expression }, 60_000)).toHaveLength(RESULT_CHARS);
    expect(await extractFromDom(session, { selector: 'p', limit: 1 })).toEqual(['a'.repeat(RESULT_CHARS)]);
    expect(await call('browser_observe', { screenshot: false })).toContain('too large to outline');
    expect(await call('browser_extract', { source: 'network', url_pattern: 'big' })).toContain('"body":"[too large]"');
  });

  test('says which step failed and why, and goes on', async () => {
    const { act } = browser;
    expect(inFrame(await act('navigate', { url: at('/absent') }))).toMatch(/^The server answered 404/);
    const steps = [
      { kind: 'press', key: 'Tab' },
      { kind: 'click_selector', selector: '#none' },
      { kind: 'navigate', url: at('/never') },
    ];
    expect(await act('script', { steps }, 100)).toMatch(
      /^FAILED: 1 of 3 steps were done.*waiting for locator\('#none'\)/s,
    );
    expect(await act('execute_javascript', { expression: 'nope' })).toMatch(/^FAILED: <outside.*nope is not defined/s);
    expect(site.visits).not.toContain('/never');
  });

  test("keeps to a guarded chat's hosts by every road, and looks up no other", () => expectWithinReach(browser));

  test('reaches no private address by any road, and calls nobody of its own accord', async () => {
    await expectGuarded(browser);
    expect([...new Set(lookedUp)].filter((name) => !/\.test$|^localhost$/.test(name))).toEqual([]);
  });
});

test('a missing list of filters is named, unless filtering is off', async () => {
  const filterWith = (changes) => adFilters()(settingsWith({ ADBLOCK_FILTERS: '/no/list.txt', ...changes }));
  await expect(filterWith({})).rejects.toThrow(/ADBLOCK_FILTERS.*list\.txt/);
  expect(await filterWith({ ADBLOCK_ENABLED: false })).toBeUndefined();
});

test('a Chromium that is missing is named', async () => {
  await expect(openBrowser(settingsWith({ CHROMIUM_PATH: '/no/chromium' }))).rejects.toThrow('Check CHROMIUM_PATH');
});

test.skipIf(noBrowser)(
  'the sidecar wants its token, keeps the address rules and the filters, and ends a browser with its socket',
  async () => {
    const token = { BROWSER_AGENT_SIDECAR_TOKEN: 'a-token-that-both-share' };
    const parts = { host: '127.0.0.1', port: 0, log: pino({ level: 'silent' }), resolve };
    await expect(startSidecar({ ...parts, settings: settingsWith() })).rejects.toThrow(
      'Set BROWSER_AGENT_SIDECAR_TOKEN',
    );
    const own = settingsWith({ ...token, BROWSER_AGENT_SIDECAR_MAX_SESSIONS: 1, WEB_ALLOWED_HOSTS: '' });
    const sidecar = await startSidecar({ ...parts, settings: own });
    onTestFinished(() => sidecar[Symbol.asyncDispose]());

    const url = `http://127.0.0.1:${sidecar.port}`;
    const health = (headers) => fetch(`${url}/healthz`, { headers });
    const remote = { BROWSER_AGENT_SIDECAR_BASE_URL: url, CHROMIUM_PATH: '/no/chromium' };
    expect((await health()).status).toBe(401);
    await expect(openBrowser(settingsWith(remote))).rejects.toThrow('Check BROWSER_AGENT_SIDECAR_TOKEN');

    const browser = await openBrowser(settingsWith({ ...remote, ...token, ADBLOCK_FILTERS: [FILTERS] }));
    await expect(openBrowser(settingsWith({ ...remote, ...token }))).rejects.toThrow('browsers are in use');
    await expectGuarded(browser);
    await expectWithinReach(browser);
    await expect.poll(() => browser.session.frame?.url).toBe(at('/kelp'));

    const steps = [
      { kind: 'navigate', url: at('/ads/page') },
      { kind: 'wait_for_text', text: 'Loaded' },
    ];
    await browser.act('script', { steps });
    expect(site.visits.filter((path) => path.endsWith('.js')).sort()).toEqual(['/ads/wanted.js', '/app.js']);

    await browser.session.close();
    const authorization = `Bearer ${token.BROWSER_AGENT_SIDECAR_TOKEN}`;
    await expect.poll(async () => (await health({ authorization })).json()).toEqual({ ok: true, sessions: 0 });
  },
);
