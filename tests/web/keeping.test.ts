// What a person types or sends stays, whatever they or the network do next, and shows on every surface.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { invitedAt, PASSWORD } from '../harness/accounts.ts';
import { axeFindings, noBrowser, OWNER, PHONE, useBrowser } from '../harness/browser.ts';
import { awaitFile, calls, held, says, streams, useStack } from '../harness/stack.ts';

const button = (page, name) => page.getByRole('button', { name, exact: true });
const link = (page, name) => page.getByRole('link', { name, exact: true }).first();
const field = (page, label) => page.getByLabel(label, { exact: true });
const sees = (page, words) => page.getByText(words).first().waitFor();
const thread = (page) => page.getByRole('log');
const attach = (page, name) =>
  page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from('Hi') });

async function submit(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
  await page.keyboard.press('Enter');
}

/** Does something that should ask first, and gives that answer. */
async function answering(page: Page, answer: 'accept' | 'dismiss', act: () => Promise<unknown>) {
  await Promise.all([page.waitForEvent('dialog').then((dialog) => dialog[answer]()), act()]);
}

describe.skipIf(noBrowser)('in a browser', () => {
  const stack = useStack();
  const browser = useBrowser(stack);
  const call = (...args) => stack.service.client.call(...args);
  const pathOfChat = async () => `/c/${(await stack.user.tasks())[0].conversation_id}`;

  test('a draft keeps its file through another page, and runs once though its reply is lost', async () => {
    browser.allowErrors(/net::ERR_/);
    stack.model.plays(says('Once.'));
    const page = await browser.open('/');
    await attach(page, 'notes.txt');
    await field(page, 'Message').fill('Read my notes');
    await link(page, 'Tasks').click();
    await page.goBack();
    await sees(page, 'notes.txt');

    await page.route('**/history*', (route) => route.abort());
    await page.route('**/messages', (route) => route.fetch().then(() => route.abort()));
    await button(page, 'Send').click();
    await sees(page, 'It may not have arrived.');
    await page.unroute('**/messages');
    await page.reload();
    await sees(page, 'notes.txt');
    await button(page, 'Send').click();
    await page.waitForURL(/\/c\//);
    await page.unroute('**/history*');
    await page.reload();

    await sees(thread(page), 'Once.');
    expect(await stack.service.sql(`select from inputs where text = 'Read my notes'`)).toHaveLength(1);
    expect(stack.sent('user')).toEqual([expect.stringMatching(/^Read my notes.*notes\.txt/s)]);

    stack.model.plays(says('Twice.'));
    await page.route('**/messages', (route) => route.fetch().then(() => route.abort()));
    await submit(page, { Message: 'And again' });
    await sees(thread(page), 'Twice.');
    await expect.poll(() => field(page, 'Message').inputValue()).toBe('');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('unsaved work is asked about at a link, a tab, Back and Escape', async () => {
    const page = await browser.open('/tasks');
    await link(page, 'Knowledge').click();
    await link(page, 'Soul files').click();
    const soul = field(page, 'Text of USER.md');
    await soul.fill('I keep bees.');
    await answering(page, 'dismiss', () => link(page, 'Tasks').click());
    await answering(page, 'dismiss', () => link(page, 'Skills').click());
    await answering(page, 'dismiss', () => page.evaluate(() => history.back()));
    expect(await soul.inputValue()).toBe('I keep bees.');
    await answering(page, 'accept', () => link(page, 'Skills').click());

    await button(page, 'New skill').click();
    await field(page, 'Name').fill('brew');
    for (const _ of [1, 2]) await answering(page, 'dismiss', () => page.keyboard.press('Escape'));
    await button(page, 'Save').click();
    await sees(page.getByRole('listitem'), 'brew');

    await page.getByText('Manage', { exact: true }).click();
    await link(page, 'Settings').click();
    await field(page, 'Search all settings').fill('daily_max_usd');
    await field(page, 'DAILY_MAX_USD').fill('5');
    await link(page, 'In use').click();
    await answering(page, 'dismiss', () => link(page, 'Tasks').click());
    expect(await field(page, 'DAILY_MAX_USD').inputValue()).toBe('5');
  });

  test('an editor outlives its session, and a rule that was added by a button counts as unsaved', async () => {
    browser.allowErrors(/status of 40[13]/);
    const page = await browser.open('/profiles');
    await button(page, 'Edit').first().click();
    await button(page, 'Add a rule').click();
    await answering(page, 'accept', () => page.keyboard.press('Escape'));

    await page.goto('/knowledge?show=soul');
    await field(page, 'Text of USER.md').fill('I keep bees.');
    await answering(page, 'dismiss', () => button(page, 'Sign out').click());
    await page.context().clearCookies();
    await button(page.getByRole('region', { name: 'USER.md' }), 'Save').click();
    await sees(page, 'You have been signed out.');
    expect(await field(page, 'Text of USER.md').inputValue()).toBe('I keep bees.');
  });

  test('a skill that is called by its name alone gets its file, and runs once though its reply is lost', async () => {
    browser.allowErrors(/net::ERR_/);
    await call('POST /skills/:name', { params: { name: 'digest' }, body: { text: 'Shorten it.' } });
    stack.model.plays(says('Shortened.'));
    const page = await browser.open('/');
    await page.route('**/{messages,commands}', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await attach(page, 'long.txt');
    await submit(page, { Message: '/digest' });

    await sees(thread(page), 'Shortened.');
    await expect.poll(() => field(page, 'Message').inputValue()).toBe('');
    expect(await stack.service.sql(`select from inputs where text = '/digest'`)).toHaveLength(1);
    expect(stack.sent('user').join()).toMatch(/long\.txt/);
    await submit(page, { Message: '／help' });
    await sees(page, 'List the commands');
  });

  test('files and long text cross between Telegram and the web, and a link downloads a file of the workspace', async () => {
    const { model, user } = stack;
    const made = calls('write_file', { path: 'out 1.csv', content: 'a,b' });
    model.plays(made, says('See [the table](/workspace/out%201.csv).'), says('Got both.'));
    user.sends({ name: 'in.txt', bytes: 'From the phone', caption: 'Tabulate' });
    await user.settled();
    await user.asks('/new');
    const path = await pathOfChat();
    const page = await browser.open(path, PHONE);
    async function downloaded(name: string) {
      const [download] = await Promise.all([page.waitForEvent('download'), link(page, name).click()]);
      return text(await download.createReadStream());
    }
    expect([await downloaded('in.txt'), await downloaded('the table')]).toEqual(['From the phone', 'a,b']);

    for (const control of await page.locator('.chat-head .button:visible').all()) {
      const { width, height } = await control.boundingBox();
      expect(Math.min(width, height)).toBeGreaterThanOrEqual(44);
    }
    await link(page, 'Files').click();
    await link(page, 'uploads').click();
    await link(page.getByRole('main'), 'Chat').click();
    expect(new URL(page.url()).pathname).toBe(path);

    await attach(page, 'back.txt');
    await field(page, 'Message').fill(`${'word '.repeat(1000)}The end`);
    await button(page, 'Send').click();
    await user.sees('Got both.');
    expect(user.texts().join(' ').match(/word/g)).toHaveLength(1000);
    expect(user.messages.flatMap(({ file }) => file?.name ?? [])).toEqual(['back.txt']);

    const wide = await browser.open('/');
    await field(wide, 'Search chats').fill('back.tx');
    const found = wide.getByRole('navigation', { name: 'Chats' }).getByRole('link');
    await expect.poll(() => found.evaluateAll((links) => links.map((it) => it.pathname))).toEqual([path]);
  });

  test('by keyboard alone, a stop keeps what was printed and written, and an edit leaves nothing running', async () => {
    const { model } = stack;
    const never = Promise.withResolvers().promise;
    model.plays(calls('execute_command', { command: `echo early; ${awaitFile('never')}` }), streams('Half an', never));
    const page = await browser.open('/');
    async function tabTo(name: string | RegExp) {
      const isFocused = () => button(page, name).evaluateAll((all) => all.includes(document.activeElement));
      for (let presses = 0; presses < 80 && !(await isFocused()); presses++) await page.keyboard.press('Shift+Tab');
      expect(await isFocused()).toBe(true);
      await page.keyboard.press('Enter');
    }
    async function types(words: string) {
      await expect.poll(() => page.evaluate(() => document.activeElement.localName)).toBe('textarea');
      await page.keyboard.type(`${words}\n`);
    }
    const stops = () => page.keyboard.press('Tab').then(() => tabTo('Stop'));

    await types('Run it');
    await sees(thread(page), /^early$/);
    await stops();
    await button(page, 'Stop').waitFor({ state: 'hidden' });
    await types('Say it');
    await sees(thread(page), 'Half an');
    await stops();
    await button(page, 'Stop').waitFor({ state: 'hidden' });
    await page.reload();
    await sees(thread(page), 'Half an');
    await sees(thread(page), /^early/);
    await tabTo(/^echo early/);
    await thread(page)
      .getByText(/^early/)
      .waitFor({ state: 'detached' });

    model.plays(says('Whole.'));
    await page.reload();
    await tabTo('Edit and rerun');
    await page.keyboard.press('ControlOrMeta+A');
    await page.keyboard.type('Say less');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await sees(thread(page), 'Whole.');
    expect(await thread(page).innerText()).not.toMatch(/Half an|Say it|Running/);
    expect(stack.sent('user').join()).not.toContain('Say it');
    await expect.poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe('Message');
  });

  test('a chat that is deleted elsewhere leaves the page', async () => {
    browser.allowErrors(/status of 404/);
    stack.model.plays(says('A secret plan.'));
    await stack.user.asks('Plan');
    const page = await browser.open(await pathOfChat());
    await sees(thread(page), 'A secret plan.');
    await stack.user.asks('/clear yes');
    await page.getByText('A secret plan.').waitFor({ state: 'detached' });
  });

  test('a chat that is deleted here is left with no error, however late the answer, and a failure is told', async () => {
    browser.allowErrors(/net::ERR_/);
    stack.model.plays(says('An old plan.'));
    await stack.user.asks('Plan');
    const path = await pathOfChat();
    const page = await browser.open(path);
    const entry = page.locator(`.side-entry a[href="${path}"]`);
    async function deleteChat(handle) {
      await sees(thread(page), 'An old plan.');
      await page.route('**/conversations/*', (route) =>
        route.request().method() === 'DELETE' ? handle(route) : route.continue(),
      );
      await button(page.getByRole('main'), 'Delete').click();
      await button(page.getByRole('dialog'), 'Delete').click();
    }

    await deleteChat((route) => route.abort());
    await sees(page, 'Holdfast cannot be reached.');

    const deleted = Promise.withResolvers();
    await entry.waitFor();
    await deleteChat((route) => deleted.resolve(route.fetch()));
    await deleted.promise;
    await entry.waitFor({ state: 'detached' });
    await thread(page).waitFor({ state: 'detached' });
    expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
    expect(new URL(page.url()).pathname).toBe('/');
  });

  test('a reminder runs once at a double click, and asks before it runs late or comes back', async () => {
    const when = { kind: 'once', delaySecs: 3600 };
    const { id } = await call('POST /reminders', { body: { kind: 'text', text: 'Feed the cat', when } });
    const params = { id };
    const page = await browser.open(`/reminders/${id}`);
    await button(page, 'Run now').dblclick({ delay: 150 });
    await expect.poll(() => call('GET /reminders/:id/runs', { params })).toMatchObject([{ state: 'sent' }]);

    await call('POST /reminders/:id/actions', { params, body: { action: 'pause' } });
    const past = JSON.stringify({ kind: 'once', at: new Date(0) });
    await page.reload();
    await button(page, 'Resume').waitFor();
    await stack.service.sql('update reminders set timing = $2 where id = $1', id, past);
    await button(page, 'Resume').click();
    await sees(page.getByRole('dialog'), 'Resuming runs it at once.');

    await call('POST /reminders/:id/actions', { params, body: { action: 'cancel' } });
    await page.reload();
    await button(page, 'Edit').click();
    await sees(page, 'This reminder is cancelled.');
    await field(page, 'Text').fill('Feed the dog');
    await button(page, 'Save').click();
    await expect
      .poll(() => call('GET /reminders/:id', { params }))
      .toMatchObject({ text: 'Feed the dog', state: 'cancelled' });
    await button(page, 'Edit').click();
    await field(page, 'Date').fill('2030-01-01');
    await button(page, 'Schedule again').waitFor();
  });

  test('a link says what it is for, and a sign-in says who is shut out and leads back', async () => {
    browser.allowErrors(/status of 40[03]/);
    await browser.open('/');
    const { id, login } = await invitedAt(stack.service);
    const reset = (await stack.service.command('reset-password', login)).stdout.match(/\/join#\S+/)[0];
    const page = await browser.visit(reset);
    await sees(page, 'Choose a new password');
    expect(await axeFindings(page)).toEqual([]);
    await submit(page, { Password: `${PASSWORD}!` });
    await field(page, 'Message').waitFor();
    await page.goto(reset);
    await sees(page, 'This link has expired or was used already.');
    expect(await field(page, 'Password').count()).toBe(0);

    await call('PATCH /people/:id', { params: { id }, body: { disabled: true } });
    await page.goto('/temporal/namespaces');
    await submit(page, { Username: login, Password: `${PASSWORD}!` });
    await sees(page, 'An admin has shut this account out.');
    await page.route('**/temporal/**', (route) => route.fulfill({ body: 'Temporal' }));
    await submit(page, { Username: OWNER.login, Password: OWNER.password });
    await page.waitForURL('/temporal/namespaces');

    await page.goto('/sign-in?next=//elsewhere.invalid/');
    await field(page, 'Message').waitFor();
  });

  test('pages say what stands in the way, offer only what will work, and keep a fact once', async () => {
    browser.allowErrors(/status of 40[09]/);
    stack.model.plays(says('Hello.'));
    await stack.user.asks('Hello');
    await call('POST /skills/:name', { params: { name: 'cost' }, body: { text: 'Add it up.' } });
    await call('POST /profiles/:name', { params: { name: 'busy' }, body: { value: {} } });
    await call('POST /conversations', { body: { channel: 'web', profile: 'busy' } });
    await call('POST /passages', { body: { passages: [{ kind: 'fact', text: 'We deploy on Kubernetes.' }] } });

    const page = await browser.open('/');
    await field(page, 'Message').fill('/c');
    await expect.poll(() => page.getByRole('listbox').locator('code').allInnerTexts()).toEqual(['/compact']);
    await link(page, 'Usage').click();
    await sees(page, /Each day begins at midnight, \S+ time/);

    await link(page, 'Knowledge').click();
    await button(page, 'Add a fact').click();
    await field(page, 'Text').fill('we deploy on kubernetes');
    await button(page, 'Save').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await Promise.all([page.waitForResponse('**/passages/search'), field(page, 'Search memory').fill('kuber')]);
    await expect.poll(() => page.getByText(/deploy on kubernetes/i).count()).toBe(1);
    await link(page, 'Skills').click();
    await sees(page, '/cost is a command');

    await page.goto('/profiles');
    await button(page.getByRole('listitem').filter({ hasText: 'busy' }), 'Delete').click();
    await button(page.getByRole('dialog'), 'Delete').click();
    await sees(page.getByRole('alert'), 'Owner on web');

    await using site = createServer((_, response) => response.end('Welcome'));
    await once(site.listen(0, '127.0.0.1'), 'listening');
    await page.goto('/mcp');
    await button(page, 'Add a server').click();
    await submit(page, { 'Address or definition': `http://127.0.0.1:${site.address().port}/`, Name: 'site' });
    await sees(page, 'it is no MCP server');
  });

  test('a server is pasted and edited, and a cancelled trial of a model saves nothing and keeps its form', async () => {
    const page = await browser.open('/mcp');
    await button(page, 'Add a server').click();
    await field(page, 'Address or definition').fill('{"mcpServers": {"notes": {"command": "one", "disabled": true}}}');
    await button(page, 'Add and try').click();
    await button(page.getByRole('listitem').filter({ hasText: 'notes' }), 'Edit').click();
    await field(page, 'Definition').fill('{"command": "another", "disabled": true}');
    await button(page, 'Save and try').click();
    await sees(page.getByRole('listitem'), 'another');

    const { model, service } = stack;
    const settings = () => readFileSync(`${service.home}/.env`, 'utf8');
    const before = settings();
    const trial = held(says('Too late.'));
    model.plays(trial);
    await page.goto('/setup');
    await button(page, 'Change').first().click();
    await field(page, 'Provider').selectOption('openai-base');
    await submit(page, { Address: `${model.url}/`, 'API key': model.key });
    await button(page, 'Try it and save').click();
    await trial.reached;
    await Promise.all([page.waitForEvent('requestfailed'), button(page, 'Cancel').click()]);
    expect(await field(page, 'API key').inputValue()).toBe(model.key);
    await button(page, 'Cancel').click();
    await sees(page, 'Tasks use');
    trial.release();
    await call('GET /setup');
    expect(settings()).toBe(before);
  });

  test('a setting that is typed during a save is kept, and a discarded refusal is gone', async () => {
    browser.allowErrors(/net::ERR_/);
    const page = await browser.open('/settings');
    await field(page, 'Search all settings').fill('max_usd');
    await page.route('**/api/v1/settings', (route) => route.abort(), { times: 1 });
    await submit(page, { DAILY_MAX_USD: '500' });
    await sees(page, 'Holdfast cannot be reached.');
    await button(page, 'Discard').click();
    await field(page, 'DAILY_MAX_USD').fill('600');
    await sees(page, '1 change');

    const typed = Promise.withResolvers();
    await page.route('**/api/v1/settings', (route) => typed.promise.then(() => route.continue()), { times: 1 });
    await button(page, 'Save').click();
    await field(page, 'DAILY_MAX_USD').fill('700');
    typed.resolve();
    await sees(page, 'Settings saved.');
    expect(await field(page, 'DAILY_MAX_USD').inputValue()).toBe('700');
    await sees(page, '1 change');
  });

  test('set-up does not go on with an address that has been corrected since', async () => {
    const page = await browser.open('/setup');
    await button(page, 'Change').first().click();
    await field(page, 'Provider').selectOption('openai-base');
    await submit(page, { Address: `${stack.model.url}/mistyped`, 'API key': stack.model.key });
    await button(page, "Type a model's name").waitFor();
    expect(stack.model.refusals.splice(0)).toEqual(['No route /v1/mistyped/models.']);
    await field(page, 'Address').fill(stack.model.url);
    await button(page, "Type a model's name").waitFor({ state: 'detached' });
  });
});
