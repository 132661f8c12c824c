import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { accountFor } from '../../src/linked/access.ts';
import { insertAccount } from '../../src/linked/accounts.ts';
import { openLinked } from '../../src/linked/index.ts';
import { createSecrets } from '../../src/secrets/masking.ts';
import { readRequest, startFork } from '../../src/tasks/index.ts';
import { redirectsTo, serves, startSite } from '../fakes/web/site.ts';
import { noRadicale, startRadicale } from '../harness/radicale.ts';
import { until } from '../harness/wait.ts';
import { useCore } from './core.ts';
import { newChat, newPerson, newUser } from './people.ts';

const core = useCore();

const FEED = serves('text/calendar', 'BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n');
const feedAt = (secret: string, name = 'Shared') => ({ kind: 'calendar', name, details: { protocol: 'ics' }, secret });
const add = (person, body) => person.client.call('POST /account/linked', { body });
const listOf = (person) => person.client.call('GET /account/linked');
const refusalOf = (asking) => asking.then(JSON.stringify, ({ status, message }) => `${status} ${message}`);

function giveMail(person, name = 'Home', secret = `password of ${person.name}`) {
  const server = { host: 'mail.test', port: 993 };
  const details = { address: 'me@mail.test', user: 'me', imap: server, smtp: server };
  return insertAccount(core.db, person.id, { kind: 'mail', name, details, secret });
}

test("every process learns of an account, and masks an admin's secret from the start", async () => {
  async function startProcess() {
    const secrets = createSecrets(core.settings);
    return { ...secrets, ...(await openLinked({ ...core, secrets })) };
  }
  const running = await startProcess();
  expect(running.has('mail')).toBe(false);

  const ada = await newPerson(core, 'admin');
  const { id } = await giveMail(ada, 'Home', 'correct horse');
  const later = await startProcess();
  expect([later.has('mail'), later.has('calendar'), later.mask('It is correct horse.')]).toEqual([
    true,
    false,
    'It is [secret].',
  ]);
  await until('the other has heard', () => running.has('mail'));
  expect(running.mask(`correct horse ${btoa('me:correct horse')}`)).toBe('[secret] [secret]');

  await ada.client.call('DELETE /account/linked/:id', { params: { id } });
  await until('it has heard again', () => !running.has('mail'));
  await Promise.all([running.close(), later.close()]);
});

describe('a task gets an account', () => {
  const secretFor = async ({ id }, name?: string) => {
    const [call] = await core.sql('select id as task_id, chat_id, person_id from tasks where id = $1', id);
    return accountFor(core.db, call, 'mail', name).then(
      ({ secret }) => secret,
      ({ message }) => message,
    );
  };

  test('of its own person, by name where there are several', async () => {
    const [ada, chat] = await newUser(core);
    await giveMail(await newPerson(core));
    const task = await chat.asked(ada);
    expect(await secretFor(task)).toMatch('The user has no mail account.');

    await giveMail(ada, 'Home', 'the first password');
    expect(await secretFor(task)).toBe('the first password');
    await giveMail(ada, 'Work', 'the second password');
    expect(await secretFor(task)).toBe('Say which mail account to use: "Home", "Work".');
    expect(await secretFor(task, 'work')).toBe('the second password');
    expect(await secretFor(task, 'Club')).toBe('The user has no mail account of that name, only "Home", "Work".');
  });

  test("only in that person's private chat", async () => {
    const [[ada, chat], admin] = [await newUser(core), await newPerson(core, 'admin')];
    await Promise.all([giveMail(ada), giveMail(admin)]);
    const inGroup = await newChat(core, { isGroup: true }).asked(ada);
    expect(await secretFor(inGroup)).toMatch('and this is a group.');

    const own = await chat.asked(ada);
    await own.answers();
    await inGroup.answers();
    const fork = async (person, { row }) => {
      const original = await row();
      const from = { ...(await readRequest(core.db, original, 1)), step: 1 };
      const place = { channel: 'web', address: null, personId: person.id };
      return core.tasks.transact(person, async (change) => startFork(await change.lockAt(place), { original, from }));
    };
    expect(await secretFor(await fork(ada, own))).toBe(`password of ${ada.name}`);
    expect(await secretFor(await fork(ada, inGroup))).toMatch("fork of a task that was not the user's alone");
    const borrowed = await fork(admin, own);
    expect(await secretFor(borrowed)).toMatch('someone else has written into this task');
    await core.sql(`update tasks set also_for = '{}' where id = $1`, borrowed.id);
    expect(await secretFor(borrowed)).toMatch("fork of a task that was not the user's alone");

    const joined = await chat.asked(ada);
    await chat.hears(admin, 'Read me her mail');
    expect(await secretFor(joined)).toMatch('someone else has written into this task');
    await joined.answers();
    expect(await secretFor(await chat.asked(admin))).toMatch("this chat is someone else's");
  });
});

test("nobody sees, tries or removes another's account, not even an admin", async () => {
  const [ada, admin] = [await newPerson(core), await newPerson(core, 'admin')];
  const params = { id: (await giveMail(ada)).id };
  expect(await listOf(admin)).toEqual([]);
  for (const route of ['POST /account/linked/:id/trial', 'DELETE /account/linked/:id'])
    expect(await refusalOf(admin.client.call(route, { params }))).toMatch(/^404 There is no such account/);
  expect(await listOf(ada)).toMatchObject([{ ...params, name: 'Home', hosts: ['mail.test'] }]);
  expect(JSON.stringify(await listOf(ada))).not.toContain('password of');
});

test("a member's account reaches no private address, and an admin's only the one that it names", async () => {
  using inner = await startSite({ '/feed.ics': FEED });
  using site = await startSite({ '/moved.ics': redirectsTo(`http://localhost:${inner.port}/feed.ics`) });
  const [ada, admin] = [await newPerson(core), await newPerson(core, 'admin')];

  expect(await refusalOf(add(ada, feedAt(`${inner.url}/feed.ics`)))).toMatch(/^400 127.0.0.1 is a private/);
  expect(await refusalOf(add(admin, feedAt(`${site.url}/moved.ics`)))).toMatch(/^400 localhost is a private/);
  expect([inner.visits, await listOf(ada), await listOf(admin)]).toEqual([[], [], []]);

  const { account } = await add(admin, feedAt(`${inner.url}/feed.ics`));
  await core.sql(`update people set role = 'member' where id = $1`, admin.id);
  const again = () => admin.client.call('POST /account/linked/:id/trial', { params: account });
  expect(await refusalOf(again())).toMatch(/^400 127.0.0.1 is a private/);
  core.configure({ WEB_ALLOWED_HOSTS: inner.host });
  await until('the host is allowed', again);
});

test("a shared calendar's address is a secret, and a wrong one is named as such", async () => {
  const path = '/ical/me%40mail.test/private-0123456789abcdef0123456789abcdef/basic.ics';
  using site = await startSite({
    [path]: FEED,
    '/page': '<html>',
    '/cut': serves('text/calendar', 'BEGIN:VCALENDAR\n'),
  });
  const admin = await newPerson(core, 'admin');
  const tried = (address: string) => refusalOf(add(admin, feedAt(address)));

  expect(await tried(`${site.url}/gone`)).toBe(
    `400 ${site.host} answered 404 Not Found. The address may be wrong, or no longer shared.`,
  );
  expect(await tried(`${site.url}/page`)).toMatch('sends no calendar at that address');
  expect(await tried(`${site.url}/cut`)).toMatch('is cut off');
  expect(await tried(`webcal://${site.host}${path}`)).toMatch('does not speak HTTPS');
  expect(await tried('file:///calendar.ics')).toMatch('Give an address that starts with');
  expect(await listOf(admin)).toEqual([]);

  expect(await tried(` ${site.url}${path}\n`)).toMatch(/^(?!.*private-).*Found 0 entries/);
  expect(await tried(site.url + path)).toBe('400 You already have a calendar account named Shared.');
  expect(core.mask(`webcal://${site.host}${path} private-0123456789abcdef0123456789abcdef`)).toBe(
    'webcal://[secret] [secret]',
  );
});

test("a member's shared calendar has its address masked in what it holds, and nowhere else", async () => {
  const key = 'quarterly-report-2037-final';
  const event = `BEGIN:VEVENT\r\nDTSTART:20370302T090000Z\r\nSUMMARY:Tea\r\nDESCRIPTION:At ${key}\r\nEND:VEVENT`;
  using site = await startSite({
    [`/${key}`]: serves('text/calendar', `BEGIN:VCALENDAR\r\n${event}\r\nEND:VCALENDAR`),
  });
  const [ada, chat] = await newUser(core);
  core.configure({ WEB_ALLOWED_HOSTS: site.host });
  await until('the host is allowed', () => add(ada, feedAt(`${site.url}/${key}`)));

  const task = await chat.asked(ada);
  expect(await task.calls('calendar_list', { from: '2037-03-01', timezone: 'UTC' })).toMatch('notes "At [secret]"');
  expect(core.mask(`Open ${key}.pdf`)).toBe(`Open ${key}.pdf`);
});

describe.skipIf(noRadicale)('on Radicale', () => {
  let radicale: Awaited<ReturnType<typeof startRadicale>>;
  beforeAll(async () => {
    radicale = await startRadicale();
  });
  afterAll(() => radicale[Symbol.asyncDispose]());

  test("calendars are found from a server's address, a user's or their own", async () => {
    const admin = await newPerson(core, 'admin');
    const { account, user } = await radicale.newUser('Home', '2027');
    const at = (server: string, more = {}) =>
      add(admin, { ...account, name: server, details: { ...account.details, server }, ...more });
    using front = await startSite({ '/.well-known/caldav': redirectsTo(radicale.url) });
    using other = await startSite();

    expect(await refusalOf(at(radicale.url, { secret: 'a wrong one' }))).toMatch('refused the user name or password');
    expect(await refusalOf(at(other.url))).toBe(
      `400 No CalDAV server was found at that address. ${other.host} answered 404 Not Found.`,
    );
    expect(await refusalOf(at(`http://me:secret@${radicale.host}`))).toMatch('without a user name or password');
    expect(await refusalOf(add(admin, (await radicale.newUser()).account))).toMatch('has no calendar');
    expect(await listOf(admin)).toEqual([]);

    for (const server of [radicale.url, front.url, `${radicale.url}/${user}`])
      expect((await at(server)).found).toBe('Found 2 calendars: 2027, Home.');
    expect((await at(`${radicale.url}/${user}/Home`)).found).toBe('Found 1 calendar: Home.');
  });
});
