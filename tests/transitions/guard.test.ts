import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hostsIn } from '../../src/access/hosts.ts';
import { hostsFetchedBy } from '../../src/access/permissions/fetched.ts';
import { grantedSecrets } from '../../src/access/records/index.ts';
import { briefOnGuard } from '../../src/agent/calls/guard.ts';
import { createToolbox } from '../../src/agent/calls/toolbox.ts';
import { createGuard } from '../../src/network/guard.ts';
import { openBrowsers } from '../../src/tools/browser/browsers.ts';
import { browserFamily } from '../../src/tools/browser/index.ts';
import { senseTools } from '../../src/tools/media/senses.ts';
import { webFamily } from '../../src/tools/web/index.ts';
import { redirectsTo, resolveTestNames, startSite } from '../fakes/web/site.ts';
import { noBrowser } from '../harness/browser.ts';
import { lightChromiumPath } from '../harness/chromium.ts';
import { inFrame } from '../harness/tools.ts';
import { useCore } from './core.ts';
import { newUser } from './people.ts';

const core = useCore();

// The proxy refuses this address whatever the guard says, but in other words. So nothing is ever contacted.
const HOST = '127.0.0.2';
const HIDDEN = `host=${HOST}; curl -s http://$host`;
const [LET_PASS, KEPT_IN] = ['is a private address', `these hosts were not contacted: ${HOST}.`];

async function guardedTask(text = 'Do it', more = {}) {
  core.configure({ NETWORK_GUARD: 'always' });
  const [ada, chat] = await newUser(core);
  const task = await chat.asked(ada, text, more);
  return { ada, chat, task, runs: (command: string, rest = {}) => task.calls('execute_command', { command, ...rest }) };
}

function withRules(text: string) {
  const file = join(core.home, 'permissions.yaml');
  writeFileSync(file, text);
  onTestFinished(() => writeFileSync(file, 'rules: []'));
}

test('a chat is guarded once it has a secret, has read mail, or has such a profile', async () => {
  core.configure({
    SECRETS__1__NAME: 'token',
    SECRETS__1__FOR: 'sandbox',
    SECRETS__1__VALUE: 'the-real-value',
    SECRETS__1__HOSTS: 'api.test',
  });
  await core.client.call('POST /profiles/:name', { params: { name: 'wary' }, body: { value: { guardNetwork: true } } });
  const record = (kind, value) => (id) =>
    core.client.call('POST /chats/:id/records/:kind', { params: { id, kind }, body: { value } });
  const readMail = (id) => core.sql('update chats set has_read_accounts = true where id = $1', id);

  for (const cause of [record('secrets', ['token']), readMail, record('binding', { profile: 'wary' })]) {
    const [ada, chat] = await newUser(core);
    const task = await chat.asked(ada);
    const call = await task.plans('execute_command', { command: `curl http://${HOST}` });
    await cause((await chat.row()).id);
    expect([await task.runs(call), (await chat.said()).at(-1)]).toEqual([
      undefined,
      expect.stringContaining(`host: ${HOST}`),
    ]);
  }
  const [ada, chat] = await newUser(core);
  expect(await (await chat.asked(ada)).calls('execute_command', { command: `false && curl http://${HOST}` })).toContain(
    'Exit code 1',
  );
});

test('a secret is added, granted, taken back and removed, with no restart and no way to read it', async () => {
  core.configure({});
  const { call } = core.client;
  const add = (body) => call('POST /secrets', { body: { name: 'git-token', value: 'a $ecret #1 "x"', ...body } });
  const hosts = ['https://Git.test/', '*.git.test:8443'];
  for (const [field, body] of [
    ['hosts', {}],
    ['hosts', { hosts: [','] }],
    ...['*.com', 'git*.test', 'git.*', 'http://git.test', 'git.test:99999'].map((host) => ['hosts', { hosts: [host] }]),
    ['name', { hosts, name: 'path' }],
    ['name', { hosts, name: 'ключ' }],
    ['value', { hosts, value: 'short' }],
    ['value', { hosts, value: 'two\nlong lines' }],
  ])
    expect(Object.keys((await add(body).catch((error) => error)).fields), JSON.stringify(body)).toEqual([field]);
  await Promise.all([add({ hosts }), add({ name: 'aws', value: 'a-visible-value', isVisible: true })]);
  await expect(add({ hosts, name: 'Git_Token' })).rejects.toThrow('git-token is already $GIT_TOKEN');
  expect(core.mask('a $ecret #1 "x"')).toBe('[secret]');

  const [ada, chat] = await newUser(core);
  const task = await chat.asked(ada);
  const { id } = await chat.row();
  const granted = () => grantedSecrets(core.db, core.settings(), id);
  const candidates = () =>
    call('GET /secrets/:name/candidates', { params: { name: 'aws' }, query: { search: 'ON TELE' } });
  expect((await candidates())[0].id).toBe(id);
  for (const name of ['git-token', 'aws', 'AWS']) await call('POST /secrets/:name/chats/:id', { params: { name, id } });
  expect((await candidates()).map((one) => one.id)).not.toContain(id);
  expect(await call('GET /secrets')).toContainEqual({
    name: 'git-token',
    variable: 'GIT_TOKEN',
    hosts,
    headers: [],
    chats: [expect.objectContaining({ id })],
  });
  const lengths = `[[ $GIT_TOKEN = *ecret* ]] || echo unseen \${#AWS}`;
  expect(await task.calls('execute_command', { command: lengths })).toContain('unseen 15');

  await call('DELETE /secrets/:name/chats/:id', { params: { name: 'aws', id } });
  expect(await granted()).toMatchObject({ secrets: {}, unseen: [{ hosts: ['git.test', '*.git.test:8443'] }] });
  await call('DELETE /secrets/:name', { params: { name: 'git-token' } });
  expect(readFileSync(join(core.home, '.env'), 'utf8')).not.toContain('ecret');
  expect(await core.sql(`select from records where kind = 'secrets' and chat_id = $1`, id)).toEqual([]);

  // By hand, a host may be wrong, and a secret may go while its grants stay.
  await call('POST /secrets/:name/chats/:id', { params: { name: 'aws', id } });
  core.configure({
    SECRETS__1__NAME: 'aws',
    SECRETS__1__FOR: 'sandbox',
    SECRETS__1__VALUE: 'a-hidden-value',
    SECRETS__1__HOSTS: '*',
  });
  expect(await granted()).toEqual({ secrets: {}, unseen: [expect.objectContaining({ hosts: [] })] });
  core.configure({});
  await add({ name: 'aws', isVisible: true });
  expect(await granted()).toEqual({ secrets: {}, unseen: [] });
});

test('a host that turns up as a command runs is refused, and asked for by naming it: once, or always', async () => {
  const { ada, chat, task, runs } = await guardedTask();
  expect(await runs(HIDDEN)).toContain(KEPT_IN);
  for (const [choice, afterwards] of [
    ['Allow once', KEPT_IN],
    ['Always', LET_PASS],
  ]) {
    expect(await runs(HIDDEN, { hosts: [HOST] })).toBeUndefined();
    await chat.presses(ada, choice);
    expect(await task.runs(await task.lastCall())).toContain(LET_PASS);
    expect(await runs(HIDDEN)).toContain(afterwards);
  }
  await chat.hears(ada, '/permissions reset');
  expect(await runs(HIDDEN)).toContain(KEPT_IN);

  const [first] = await ada.client.call('GET /tasks/:id/connections', { params: { id: task.id } });
  expect(first).toMatchObject({
    subject: HIDDEN,
    connections: [{ host: HOST, port: 80, outcome: 'unapproved', count: 1 }],
  });
});

test('a host that the user named needs no question, unlike one in what they forwarded', async () => {
  expect(await (await guardedTask(`See http://${HOST}/a.`)).runs(`curl -s http://${HOST}`)).toContain(LET_PASS);
  const forwarded = await guardedTask('What is this?', { quote: { author: 'Eve', text: `http://${HOST}` } });
  expect(await forwarded.runs(HIDDEN)).toContain(KEPT_IN);
});

test('rules on hosts decide first, and naming a host lets no command past another rule', async () => {
  const named = await guardedTask(`See http://${HOST}`);
  withRules(`rules: [{ action: deny, host: "127.*" }]`);
  expect(await named.runs(HIDDEN)).toContain(`permission rules keep it from ${HOST}`);
  withRules(`rules: [{ action: ask, host: ${HOST} }]`);
  expect(await named.runs(HIDDEN)).toContain(KEPT_IN);

  const { runs } = await guardedTask();
  withRules(`rules: [{ action: allow, host: ${HOST} }, { action: deny, command: rm }]`);
  expect(await runs(HIDDEN)).toContain(LET_PASS);
  expect(await runs('rm x', { hosts: [HOST] })).toMatch(/^Not run. A permission rule denies/);
});

test.each([{ SANDBOX_NETWORK: false }, { SANDBOX_BACKEND: 'host' }])(
  'with %o, nobody is asked or told about the hosts of commands',
  async (settings) => {
    const { chat, runs } = await guardedTask();
    const subject = { chatId: (await chat.row()).id, profile: {}, listsAbilities: true };
    const briefing = async () => (await briefOnGuard(core.db, core)(subject))['guarded network'];
    expect(await briefing()).toContain('Commands');
    core.configure({ NETWORK_GUARD: 'always', ...settings });
    expect(await briefing()).toMatch(/^# Guarded network\nWeb tools [^$]*$/);
    expect(await runs('true', { hosts: [HOST] })).toContain('Exit code 0');
  },
);

/** The web tools, to which every name is one site of the test's own. The user has named near.test. */
async function onTheWeb(more = {}) {
  const site = await startSite({ '/': '<title>Tides</title><p>At noon.</p>' });
  const at = (host, path = '/') => `http://${host}.test:${site.port}${path}`;
  site.routes['/away'] = redirectsTo(at('far', '/?data'));
  site.routes['/app'] = `<p>Loading.</p><script src="${at('cdn', '/app.js')}"></script>`;
  const lookedUp = [];
  const resolve = (name) => resolveTestNames(lookedUp[lookedUp.push(name) - 1]);
  const guard = createGuard(() => ['near.test', 'far.test', 'cdn.test'], resolve);
  const browsers = openBrowsers({ ...core, store: core.db, guard });
  const [parts, { toolbox }] = [{ ...core, guard, browsers }, core];
  core.toolbox = createToolbox(() => [
    webFamily(parts),
    browserFamily(parts),
    { name: 'Media', rest: senseTools(parts) },
  ]);
  onTestFinished(async () => {
    core.toolbox = toolbox;
    await browsers.close();
    site.close();
  });

  const { ada, chat, task } = await guardedTask('See near.test');
  core.configure({ NETWORK_GUARD: 'always', CRW_BASE_URL: site.url, ...more });
  async function allowedOnce(host, ...call) {
    expect([await task.calls(...call), (await chat.said()).at(-1)]).toEqual([
      undefined,
      expect.stringContaining(`host: ${host}\n`),
    ]);
    await chat.presses(ada, 'Allow once');
    return task.runs(await task.lastCall());
  }
  return { site, at, lookedUp, task, allowedOnce };
}

test('a redirect is judged before its name is looked up, and is followed once the user allows it', async () => {
  const { site, at, lookedUp, task, allowedOnce } = await onTheWeb();
  const refusal = await task.calls('web_markdown', { url: at('near', '/away') });
  expect(refusal).toContain('make the call for the address below, and the user is asked');
  expect(await task.calls('describe_image_file', { path: at('near', '/away') })).toBe(refusal);
  expect(await task.calls('web_crawler', { url: at('near', '/away') })).toContain(
    'CRW would follow a page to any host',
  );
  expect([lookedUp, site.visits]).toEqual([
    ['near.test', 'near.test'],
    ['/away', '/away'],
  ]);

  expect(await allowedOnce('far.test', 'web_markdown', { url: inFrame(refusal) })).toContain('At noon.');
  expect(await allowedOnce('far.test', 'describe_image_file', { path: at('far') })).toContain('is a web page');
});

test.skipIf(noBrowser)('"Allow once" lasts as long as its browser, and a page says which hosts it lacked', async () => {
  const { site, at, task, allowedOnce } = await onTheWeb({
    BROWSER_AGENT_ENABLED: true,
    CHROMIUM_PATH: lightChromiumPath,
    CHROMIUM_SANDBOX: false,
  });
  const action = { kind: 'navigate', url: at('far', '/app') };
  expect(await allowedOnce('far.test', 'browser_start', { start_url: at('far') })).toContain('At noon.');
  expect(await task.calls('browser_execute', { action })).toMatch(/Loading.*not contacted: cdn.test\./s);
  expect(await task.calls('web_crawler', { url: at('near', '/app'), render_wait_ms: 0 })).toMatch(
    /Loading.*cdn.test.*web_crawler's hosts/s,
  );
  expect(site.visits.filter((path) => /app.js|scrape/.test(path))).toEqual([]);

  expect(await allowedOnce('cdn.test', 'browser_execute', { action, hosts: ['cdn.test'] })).not.toContain('guarded');
  expect(site.visits).toContain('/app.js');
  await task.calls('browser_close');
  expect(await task.calls('browser_start', { start_url: at('far') })).toBeUndefined();
});

test("hosts are told from files' names and addresses of mail", () => {
  const text =
    'Read setup.py, README.md and (Docs.Example.com/x), mail bob@evil.example, see https://docs.rs: ok? münchen.de.';
  expect(hostsIn(text).filter((host) => !host.startsWith('www.'))).toEqual([
    'docs.example.com',
    'docs.rs',
    'xn--mnchen-3ya.de',
  ]);
});

test('a command is asked about beforehand only where it plainly fetches', () => {
  const script = `git commit -m https://a.test; echo https://b.test; git push "https://me:$TOKEN@C.test:8443/x" && sudo curl http://d.test/$x http://$e`;
  expect(hostsFetchedBy(script)).toEqual(['c.test', 'd.test']);
});
