import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { runCall } from '../../src/agent/calls/run-call.ts';
import { insertAccount } from '../../src/linked/accounts.ts';
import { deleteExpired } from '../../src/ops/retention.ts';
import { findCall } from '../../src/tasks/index.ts';
import { letter, noMailServers, useMailServers } from '../harness/mail.ts';
import { allFar, noProxies, startProxy, useNetwork } from '../harness/proxies.ts';
import { inFrame } from '../harness/tools.ts';
import { until } from '../harness/wait.ts';
import { useCore } from './core.ts';
import { messageIdIn, newMailUser } from './mail-user.ts';
import { newChat, newPerson, newUser } from './people.ts';

const core = useCore();
const servers = useMailServers();

const newUserWithMail = () => newMailUser(core, servers);
const workspaceOf = async (chat) => core.sandbox.workspace((await chat.row()).id);
const subjectsIn = (result: string) =>
  Array.from(result.matchAll(/^ {2}From .*\n {2}(.*)/gm), ([, subject]) => subject);
const outcomeOf = async (callId: string) => (await findCall(core.db, callId)).outcome;
const TO = { to: ['landlord@flats.test'], subject: 'The tap' };

test('with no account the tools are absent, and the model is told what turns them on', async () => {
  const [ada, chat] = await newUser(core);
  const task = await chat.asked(ada);
  expect(await task.calls('mail_search')).toMatch(
    "a mail account, which each person adds on the web app's Account page",
  );
});

describe.skipIf(noMailServers)('an account', () => {
  const adding = (person, body) =>
    person.client.call('POST /account/linked', { body }).then(
      ({ found }) => found,
      ({ message }) => message,
    );

  test('is tried at both servers, and a failure names its cause', async () => {
    const [admin, box] = [await newPerson(core, 'admin'), servers.newMailbox()];
    const changed = (details) => ({ ...box.account, details: { ...box.account.details, ...details } });
    expect(await adding(admin, { ...box.account, secret: 'a wrong one' })).toBe(
      '127.0.0.1 refused the user name or password (Authentication failed).',
    );
    expect(await adding(admin, changed({ smtp: { host: '127.0.0.1', port: servers.imapPorts.starttls } }))).toMatch(
      /^The SMTP server 127.0.0.1:\d+ failed: Invalid greeting/,
    );
    expect(await adding(admin, changed({ imap: { host: 'outlook.office365.com', port: 993 } }))).toMatch(
      'no longer take passwords',
    );
    expect(await adding(await newPerson(core), box.account)).toMatch('127.0.0.1 is a private or local address');
    expect(await adding(admin, servers.newMailbox('only for IMAP').account)).toMatch('password (535 5.7.8');

    await box.gets(letter());
    expect(await adding(admin, box.account)).toBe('Signed in for reading and for sending. The inbox holds 1 mail.');
    expect(servers.smtp.received).toEqual([]);
  });

  test.skipIf(noProxies).for(['http', 'socks5'])(
    'is reached through a proxy (%s), with verified TLS',
    async (scheme) => {
      using proxy = await startProxy(scheme);
      const [admin, { account }] = [await newPerson(core, 'admin'), servers.newMailbox()];
      const at = (ports, way) => ({ host: '127.0.0.1', port: ports[way], startsWithTls: way === 'tls' });
      const tries = (imap, smtp) => {
        const details = { ...account.details, imap: at(servers.imapPorts, imap), smtp: at(servers.smtp.ports, smtp) };
        return adding(admin, { ...account, name: imap + smtp, details: allFar(details) });
      };

      useNetwork({ ALL_PROXY: proxy.url });
      for (const way of ['tls', 'starttls']) expect(await tries(way, way)).toMatch(/^The IMAP.*NODE_EXTRA_CA_CERTS/);

      useNetwork({ ALL_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: servers.certificate });
      for (const way of ['tls', 'starttls']) expect(await tries(way, way)).toMatch('Signed in');
      expect(await tries('tls', 'plain')).toMatch(/^The SMTP.*STARTTLS/);
    },
  );

  test("of a member has its password masked in that member's mail, and nowhere else", async () => {
    const [[ada, chat], box] = [await newUser(core), servers.newMailbox('the annual report')];
    core.configure({ WEB_ALLOWED_HOSTS: `127.0.0.1:${servers.imapPorts.starttls}` });
    await insertAccount(core.db, ada.id, box.account);
    await core.linked.refresh();
    const id = await box.gets(letter({ Subject: 'Use the annual report', body: 'Yours is the annual report.' }));

    const task = await chat.asked(ada);
    expect(inFrame(await task.calls('mail_read', { id }))).toMatch(
      /Subject: Use \[secret\]\n.*Yours is \[secret\]\.$/s,
    );
    expect(core.mask('Read the annual report.')).toBe('Read the annual report.');
  });

  test("has its password masked in a server's refusal", async () => {
    const [[ada, chat], box] = [await newUser(core), servers.newMailbox()];
    const ports = [servers.imapPorts.starttls, servers.smtp.ports.starttls];
    core.configure({ WEB_ALLOWED_HOSTS: ports.map((port) => `127.0.0.1:${port}`).join() });
    await insertAccount(core.db, ada.id, box.account);
    const { secret, details } = box.account;
    servers.smtp.answer = async () => `554 5.7.1 No mail from ${btoa(`${details.user}:${secret}`)}`;
    await core.linked.refresh();

    const task = await chat.asked(ada);
    const callId = await task.plans('mail_send', { ...TO, body: 'Hi' });
    await task.runs(callId);
    await chat.presses(ada, 'Allow once');
    expect(await task.runs(callId)).toMatch(/No mail from \[secret\]$/);
  });

  test('cannot be used in a group', async () => {
    const { ada } = await newUserWithMail();
    const task = await newChat(core, { isGroup: true }).asked(ada);
    for (const [tool, args] of Object.entries({ mail_search: {}, mail_send: { ...TO, body: 'Hi' } }))
      expect(await task.calls(tool, args)).toMatch("only in its person's own private chat");
  });
});

describe.skipIf(noMailServers)('reading', () => {
  test('a search lists the newest that match, in the folders asked for', async () => {
    const { box, task, chat } = await newUserWithMail();
    const rent = letter({ Subject: '=?utf-8?q?Mieterh=C3=B6hung?=', body: 'The rent goes up in May.' });
    await box.gets(rent, { at: new Date('2024-03-05T10:00Z') });
    await box.gets([letter({ From: 'bank@bank.test', Subject: 'Statement', body: 'Rent: 900' }), letter()]);
    await box.gets(letter({ Subject: 'Filed' }), { into: 'Gesendet' });
    const found = async (args) => subjectsIn(await task.calls('mail_search', args));

    expect(await found({})).toEqual(['The visit', 'Statement', 'Mieterhöhung']);
    expect(await found({ text: 'may rent' })).toEqual(['Mieterhöhung']);
    expect(await found({ subject: 'erhöhung', before: '2025-01-01', unread: true })).toEqual(['Mieterhöhung']);
    expect(await found({ from: 'landlord', since: '2025-01-01', folder: 'all' })).toHaveLength(2);
    expect(await found({ folder: 'sent' })).toEqual(['Filed']);
    expect(await task.calls('mail_search', { limit: 1 })).toMatch(/^Found 3 mails .* the newest 1;.*\n<outside-data/);
    expect(await task.calls('mail_search', { folder: 'Taxes' })).toMatch(/no folder "Taxes". The folders are INBOX, /);
    expect((await chat.row()).hasReadAccounts).toBe(true);
  });

  test('a mail is read with its attachments under safe names, and stays unread', async () => {
    const { box, task, chat } = await newUserWithMail();
    const id = await box.gets(readFileSync(join(import.meta.dirname, '../samples/mail/invoice.eml')));
    const text = inFrame(await task.calls('mail_read', { id }));

    expect(text).toMatch('From: "Hausverwaltung Müller" <office@flats.test>\nSender: Not verified.');
    expect(text).toMatch(/\n\nGrüße!\n\nRent\n\n900 €\n\n.*https:\/\/flats.test\/pay.* Pay$/);
    const paths = Array.from(text.matchAll(/^Attachment: (.*) \(/gm), ([, path]) => path);
    expect(paths.map((path) => path.replace(/mail-\w+/, 'mail'))).toEqual([
      '/workspace/uploads/mail/.._.._.bashrc',
      '/workspace/uploads/mail/März.csv',
      '/workspace/uploads/mail-3/März.csv',
    ]);
    const workspace = await workspaceOf(chat);
    expect(await Promise.all(paths.map(async (path) => `${await buffer(workspace.read(path))}`))).toEqual([
      'a',
      'b',
      'c',
    ]);
    expect((await box.holds())[0].flags).toEqual([]);
    expect((await chat.row()).hasReadAccounts).toBe(true);
  });

  test('an id never means another mail', async () => {
    const { box, task } = await newUserWithMail();
    const id = await box.gets(letter());
    expect(await task.calls('mail_read', { id: '1' })).toMatch('That is not the id of a mail.');
    expect(await task.calls('mail_read', { id: `${id}0` })).toMatch('has been moved or deleted');
    box.renumber();
    expect(await task.calls('mail_read', { id })).toMatch('is stale');
    expect(await task.calls('mail_file', { ids: [id], action: 'trash' })).toMatch('is stale');
    expect(await box.holds()).toHaveLength(1);
  });

  test('mails are marked, moved, archived and trashed, and one wrong id stops all', async () => {
    const { box, task } = await newUserWithMail();
    const ids = [await box.gets(letter()), await box.gets(letter())];
    const files = (action, more = {}) => task.calls('mail_file', { ids, action, ...more });

    expect([await files('flag'), await files('mark_read', { ids: [ids[0]] })]).toEqual([
      'Flagged: 2 mails.',
      'Marked as read: 1 mail.',
    ]);
    expect((await box.holds()).map(({ flags }) => flags)).toEqual([['\\Flagged', '\\Seen'], ['\\Flagged']]);
    expect(await files('trash', { ids: [...ids, `${ids[0]}0`] })).toMatch('has been moved or deleted');
    expect(await files('move', { folder: 'Flat' })).toMatch('There is no folder "Flat".');

    const [, ...moved] = (await files('move', { folder: 'Flat/Büro', create_folder: true })).split('\n');
    expect(await files('archive', { ids: [moved[0]] })).toMatch('Moved 1 mail to Archive');
    expect(await files('trash', { ids: [moved[1]] })).toMatch('Moved 1 mail to Papierkorb');
    const counts = ['INBOX', 'Flat/Büro', 'Archive', 'Papierkorb'].map(async (path) => (await box.holds(path)).length);
    expect(await Promise.all(counts)).toEqual([0, 0, 1, 1]);
  });
});

describe.skipIf(noMailServers)('writing', () => {
  /** Runs a call with no result to show for it, as when its process dies. Returns the means to end that attempt. */
  function dyingAttempt(callId: string) {
    const death = new AbortController();
    const attempt = runCall({ ...core, draining: death.signal }, { callId }, death.signal).catch(() => {});
    return async () => {
      death.abort();
      await attempt;
    };
  }

  test('a draft is kept once however many attempts meet, and nothing is sent', async () => {
    const { box, task } = await newUserWithMail();
    const callId = await task.plans('mail_draft', { ...TO, bcc: ['me@home.test'], body: 'It drips.' });
    const [result] = await Promise.all([task.runs(callId), task.runs(callId), task.runs(callId)]);
    expect(result).toMatch(/as Home:Entwürfe:\d+:1\. Nothing was sent\.$/);
    expect(await box.holds('Entwürfe')).toMatchObject([
      { subject: 'The tap', bcc: [{ address: 'me@home.test' }], flags: ['\\Draft', '\\Seen'] },
    ]);
    expect(servers.smtp.received).toEqual([]);
  });

  test('an answer is shown whole, sent in its thread, and kept in Sent', async () => {
    const { ada, box, task, chat } = await newUserWithMail();
    const headers = {
      'Message-ID': '<b@flats.test>',
      References: '<a@x.test>',
      'Reply-To': '"Müller, Jo" <jo@flats.test>',
    };
    const id = await box.gets(letter(headers));
    const bytes = Buffer.from('caf\xe9\nline\r\n', 'latin1');
    await (await workspaceOf(chat)).write('notes/tap.txt', Readable.from([bytes]));
    const body = 'Grüße.\n.\nFriday is fine.';
    const args = {
      in_reply_to: id,
      cc: ['a@x.test, B <b@x.test>'],
      bcc: ['me@home.test'],
      attachments: ['notes/tap.txt'],
    };
    const callId = await task.plans('mail_send', { ...args, body });

    await task.runs(callId);
    expect((await chat.messages()).at(-1).text.split('```')[1].trim().split('\n')).toEqual([
      `From: ${box.address}`,
      'To: "Müller, Jo" <jo@flats.test>',
      'Cc: a@x.test, "B" <b@x.test>',
      'Bcc: me@home.test',
      'Subject: Re: The visit',
      'In reply to: The visit, from "Landlord" <landlord@flats.test>',
      'Attached: notes/tap.txt (11 bytes)',
      '',
      ...body.split('\n'),
    ]);
    expect(servers.smtp.received).toEqual([]);

    await chat.presses(ada, 'Allow once');
    const messageId = messageIdIn(await task.runs(callId));
    const [sent] = servers.smtp.received;
    expect(sent).toMatchObject({ messageId, inReplyTo: '<b@flats.test>', references: '<a@x.test> <b@flats.test>' });
    expect(sent.envelope).toEqual({ from: box.address, to: ['jo@flats.test', 'a@x.test', 'b@x.test', 'me@home.test'] });
    expect([sent.text.trim(), Buffer.from(sent.attachments[0].content)]).toEqual([body, bytes]);
    expect(sent.raw).not.toMatch(/me@home.test|Auto-Submitted/);
    expect(await box.holds('Gesendet')).toMatchObject([
      { messageId, bcc: [{ address: 'me@home.test' }], flags: ['\\Seen'] },
    ]);
    expect((await box.holds())[0].flags).toEqual(['\\Answered']);
  });

  test('a mail is not sent if its attachment or its account has changed since it was shown', async () => {
    const { ada, account, chat, task, allows } = await newUserWithMail();
    const workspace = await workspaceOf(chat);
    await workspace.write('offer.txt', 'Pay 100');
    const withFile = await allows({ ...TO, attachments: ['offer.txt'] });
    await workspace.write('offer.txt', 'Pay 999');
    expect(await task.runs(withFile)).toMatch(
      /was not sent\. offer.txt has changed since the user was shown the mail\.$/,
    );

    const plain = await allows(TO);
    await ada.client.call('DELETE /account/linked/:id', { params: account });
    await ada.client.call('POST /account/linked', { body: servers.newMailbox().account });
    expect(await task.runs(plain)).toMatch(/was not sent\. The sender's address has changed since/);
    expect(servers.smtp.received).toEqual([]);
  });

  test('nobody is asked about a mail that cannot be written', async () => {
    const { task, chat } = await newUserWithMail();
    const tries = (args) => task.calls('mail_send', { ...TO, body: 'Hi', ...args });
    for (const address of ['the landlord', 'a@x.test b@x.test', 'a@x.test\nBcc: b@x.test', 'a@x'])
      expect(await tries({ to: [address] })).toMatch('is not a mail address');
    expect(await tries({ to: [] })).toMatch('no recipient');
    expect(await tries({ subject: 'Hi\r\nBcc: b@x.test' })).toMatch('Give it on one line.');
    expect(await tries({ attachments: ['gone.pdf'] })).toMatch('gone.pdf');
    expect(await chat.said()).toEqual([]);
  });

  test('a refusal is told as not sent, and a refused recipient by name', async () => {
    const { box, sends } = await newUserWithMail();
    expect(await sends({ to: ['nobody@x.test'] })).toMatch(/was not sent\. .* 550 5.1.1 No such user$/);
    servers.smtp.answer = async () => '554 5.7.1 Looks like spam';
    expect(await sends(TO)).toMatch(/was not sent\. .* Looks like spam$/);
    expect(await box.holds('Gesendet')).toEqual([]);

    servers.smtp.answer = async () => '250 OK';
    expect(await sends({ to: ['a@x.test', 'nobody@x.test'] })).toMatch(/was sent\. But .*: nobody@x.test \(550/);
  });

  test('a connection that is cut at the end leaves the fate unknown, unless the provider has filed the mail', async () => {
    const { box, task, allows, sends } = await newUserWithMail();
    servers.smtp.answer = async () => 'cut';
    const callId = await allows(TO);
    expect(await task.runs(callId)).toMatch(`<${callId}.holdfast@far.test> may or may not have been sent`);
    expect([await outcomeOf(callId), await box.holds('Gesendet')]).toEqual(['unknown', []]);

    for (const reply of ['cut', '250 OK']) {
      servers.smtp.answer = ({ raw }) => box.gets(raw, { into: 'Gesendet' }).then(() => reply);
      expect(await sends(TO)).toMatch(/was sent\. To sleep/);
    }
    expect([servers.smtp.received.length, (await box.holds('Gesendet')).length]).toEqual([3, 2]);
  });

  test('an attempt that dies before the end is made again, and one that dies after it is not', async () => {
    const { task, allows } = await newUserWithMail();
    const early = await allows(TO);
    const dies = dyingAttempt(early);
    await until('it is claimed', async () => (await findCall(core.db, early)).claimedAt);
    await dies();
    expect(await task.runs(early)).toMatch(/was sent\. To sleep/);
    expect(servers.smtp.received).toHaveLength(1);

    servers.smtp.answer = () => new Promise(() => {});
    const late = await allows(TO);
    const diesLate = dyingAttempt(late);
    await until('the server has it', () => servers.smtp.received[1]);
    await diesLate();
    await core.sql("update receipts set created_at = now() - interval '1 year'");
    await deleteExpired(core);
    expect(await task.runs(late)).toMatch(`${servers.smtp.received[1].messageId} may or may not have been sent`);
    expect([await outcomeOf(late), servers.smtp.received.length]).toEqual(['unknown', 2]);
  });

  test('two attempts at once send one mail, and so does one after the database was restored', async () => {
    const { box, task, allows } = await newUserWithMail();
    const callId = await allows(TO);
    await Promise.all([task.runs(callId), task.runs(callId)]);
    expect(await outcomeOf(callId)).not.toBe('failed');

    await core.sql("delete from receipts where key = $1 and kind in ('mail claimed', 'mail sent')", callId);
    await core.sql('update calls set result = null, outcome = null where id = $1', callId);
    expect(await task.runs(callId)).toMatch(/was sent\. To sleep/);
    expect([servers.smtp.received.length, (await box.holds('Gesendet')).length]).toEqual([1, 1]);
  });
});
