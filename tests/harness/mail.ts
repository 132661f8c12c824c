// A mail provider on loopback: Debian's Dovecot for IMAP, and aiosmtpd for sending.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ImapFlow } from 'imapflow';
import PostalMime from 'postal-mime';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { freePort } from './ports.ts';
import { FAR_HOST } from './proxies.ts';
import { until } from './wait.ts';

const isInstalled = ['/usr/lib/dovecot/imap', '/usr/lib/python3/dist-packages/aiosmtpd'].every(existsSync);

/** For `skipIf`. In CI nothing is left out, so a missing server fails. */
export const noMailServers = !isInstalled && process.env.CI !== 'true';

const PASSWORD = 'an app password 7Qx';

/** Dovecot keeps no mail as root. Anyone else runs all of it as themselves. */
function identities() {
  const { uid, username } = userInfo();
  if (uid === 0) return { owner: 'nobody', group: 'nogroup', lines: [] };
  const group = execFileSync('id', ['-gn'], { encoding: 'utf8' }).trim();
  const lines = [`default_login_user = ${username}`, `default_internal_user = ${username}`];
  return { owner: username, group, lines: [...lines, `default_internal_group = ${group}`] };
}

function dovecotConfig(folder: string, ports): string {
  const { owner, group, lines } = identities();
  return `${lines.join('\n')}
base_dir = ${folder}/run
state_dir = ${folder}/state
log_path = ${folder}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <${folder}/certificate.pem
ssl_key = <${folder}/key.pem
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 100
passdb {
  driver = passwd-file
  args = ${folder}/passwords/%n
}
userdb {
  driver = static
  args = uid=${owner} gid=${group} home=${folder}/mail/%n
}
namespace inbox {
  inbox = yes
  separator = /
${Object.entries({ Gesendet: 'Sent', Entwürfe: 'Drafts', Papierkorb: 'Trash', Spam: 'Junk' })
  .map(([name, use]) => `  mailbox ${name} {\n    special_use = \\${use}\n    auto = create\n  }`)
  .join('\n')}
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  service_count = 0
  inet_listener imap {
    port = ${ports.starttls}
  }
  inet_listener imaps {
    port = ${ports.tls}
  }
}
`;
}

async function startDovecot(folder: string, stack: AsyncDisposableStack) {
  const ports = { starttls: await freePort(), tls: await freePort() };
  execFileSync('mkdir', ['-m', '777', 'mail', 'passwords'], { cwd: folder });
  writeFileSync(join(folder, 'dovecot.conf'), dovecotConfig(folder, ports));
  const child = spawn('/usr/sbin/dovecot', ['-F', '-c', join(folder, 'dovecot.conf')], { stdio: 'inherit' });
  const exit = once(child, 'exit');
  stack.defer(async () => void (child.kill() && (await exit)));
  await until('Dovecot listens', async () => {
    const socket = connect(ports.starttls, '127.0.0.1');
    await once(socket, 'data');
    return socket.destroy();
  });
  return ports;
}

async function startSmtp(folder: string, stack: AsyncDisposableStack) {
  const args = [join(import.meta.dirname, 'smtp-server.py'), PASSWORD, 'certificate.pem', 'key.pem'];
  const child = spawn('/usr/bin/python3', args, { cwd: folder, stdio: ['pipe', 'pipe', 'inherit'] });
  stack.defer(() => void child.kill());
  const lines = createInterface(child.stdout);
  const smtp = {
    ports: JSON.parse((await once(lines, 'line'))[0]),
    /** Each mail whose data came to its end, whatever the answer was. */
    received: [],
    /** An SMTP reply, or `cut`. */
    answer: async (_mail): Promise<string> => '250 OK',
  };
  lines.on('line', async (line) => {
    const { number, from, to, source } = JSON.parse(line);
    const raw = Buffer.from(source, 'base64');
    const mail = { ...(await PostalMime.parse(raw)), envelope: { from, to }, raw: raw.toString() };
    smtp.received.push(mail);
    child.stdin.write(`${JSON.stringify([number, await smtp.answer(mail)])}\n`);
  });
  return smtp;
}

let count = 0;

/** A mail's source. A header that is given as undefined is left out. */
export function letter({ body = 'Hello.', ...headers } = {}): string {
  const usual = {
    From: 'Landlord <landlord@flats.test>',
    Subject: 'The visit',
    'Message-ID': `<${++count}@flats.test>`,
  };
  const all = Object.entries({ ...headers, ...usual, Date: new Date().toUTCString(), ...headers });
  const lines = all.flatMap(([name, values]) => [values ?? []].flat().map((value) => `${name}: ${value}`));
  return [...lines, '', body].join('\n').replace(/\r?\n/g, '\r\n');
}

function mailboxOf(folder: string, imapPorts, smtpPorts, firstPassword = PASSWORD) {
  const name = `ada${++count}`;
  const address = `${name}@${FAR_HOST}`;
  // Dovecot looks for a change once a second.
  const setPassword = (password: string) =>
    writeFileSync(join(folder, 'passwords', name), `${address}:{plain}${password}\n${name}@owner:{plain}own\n`);
  setPassword(firstPassword);

  /** As the person's own mail program. */
  async function session(work) {
    const auth = { user: `${name}@owner`, pass: 'own' };
    const imap = new ImapFlow({ host: '127.0.0.1', port: imapPorts.starttls, doSTARTTLS: false, auth, logger: false });
    await imap.connect();
    return work(imap).finally(() => imap.close());
  }

  const server = ({ starttls }) => ({ host: '127.0.0.1', port: starttls });
  const details = { address, user: address, imap: server(imapPorts), smtp: server(smtpPorts) };
  const doveadm = (...args: string[]) => execFileSync('doveadm', ['-c', join(folder, 'dovecot.conf'), ...args]);
  return {
    address,
    /** For the API. */
    account: { kind: 'mail', name: 'Home', secret: firstPassword, details },
    session,
    setPassword,
    connections: () => `${doveadm('who', '-1', address)}`.split(address).length - 1,
    hangUp: () => doveadm('kick', address),
    /** Returns the id of the last, as the tools spell it. */
    gets: (sources, { into = 'INBOX', at = undefined } = {}) =>
      session(async (imap) => {
        const places = await Promise.all([sources].flat().map((source) => imap.append(into, source, [], at)));
        return `Home:${into}:${places[0].uidValidity}:${places.at(-1).uid}`;
      }),
    holds: (path = 'INBOX') =>
      session(async (imap) => {
        const { exists } = await imap.mailboxOpen(path, { readOnly: true });
        const all = exists ? await imap.fetchAll('1:*', { source: true, flags: true }) : [];
        const flagsOf = (flags) => [...flags].filter((flag) => flag !== '\\Recent').sort();
        return Promise.all(
          all.map(async (one) => ({ ...(await PostalMime.parse(one.source)), flags: flagsOf(one.flags) })),
        );
      }),
    /** As after a move to another server: the inbox keeps its mails, under other numbers. */
    renumber() {
      const maildir = join(folder, 'mail', name, 'Maildir');
      execFileSync('sh', ['-c', 'rm -f dovecot-uidlist dovecot.index* dovecot.list.index*'], { cwd: maildir });
    },
  };
}

export async function startMailServers(stack: AsyncDisposableStack) {
  const folder = mkdtempSync(join(tmpdir(), 'mail-'));
  chmodSync(folder, 0o755);
  stack.defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem';
  const names = ['-subj', `/CN=${FAR_HOST}`, '-addext', `subjectAltName=DNS:${FAR_HOST}`];
  execFileSync('openssl', [...request.split(' '), ...names], { cwd: folder, stdio: 'pipe' });

  const [imapPorts, smtp] = await Promise.all([startDovecot(folder, stack), startSmtp(folder, stack)]);
  const newMailbox = (password?: string) => mailboxOf(folder, imapPorts, smtp.ports, password);
  return { certificate: join(folder, 'certificate.pem'), imapPorts, smtp, newMailbox };
}

/** One pair for a test file. */
export function useMailServers() {
  const servers = {} as Awaited<ReturnType<typeof startMailServers>>;
  if (noMailServers) return servers;
  const stack = new AsyncDisposableStack();
  beforeAll(async () => void Object.assign(servers, await startMailServers(stack)));
  beforeEach(() => void Object.assign(servers.smtp, { received: [], answer: async () => '250 OK' }));
  afterAll(() => stack.disposeAsync());
  return servers;
}

if (import.meta.main && !isInstalled) {
  console.error('The mail tests cannot run and are left out: install dovecot-imapd and python3-aiosmtpd.');
}
