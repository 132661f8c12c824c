// Debian's Radicale, a real CalDAV server, on loopback and in a scratch folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort } from './ports.ts';
import { until } from './wait.ts';

const PROGRAM = '/usr/bin/radicale';

/** For `skipIf`. In CI nothing is left out, so a missing Radicale fails. */
export const noRadicale = !existsSync(PROGRAM) && process.env.CI !== 'true';

export async function startRadicale() {
  const folder = mkdtempSync(join(tmpdir(), 'radicale-'));
  const host = `127.0.0.1:${await freePort()}`;
  const url = `http://${host}`;
  const [config, users] = [join(folder, 'config'), join(folder, 'users')];
  const lines = [
    ...['[server]', `hosts = ${host}`],
    ...['[auth]', 'type = htpasswd', `htpasswd_filename = ${users}`, 'htpasswd_encryption = plain', 'delay = 0'],
    ...['[storage]', `filesystem_folder = ${join(folder, 'collections')}`],
  ];
  writeFileSync(config, lines.join('\n'));
  writeFileSync(users, '');
  const child = spawn(PROGRAM, ['--config', config], { stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(child, 'exit');
  const log = text(child.stderr);
  await until('Radicale listens', () => child.exitCode !== null || fetch(url));
  if (child.exitCode !== null) throw new Error(`Radicale did not start: ${await log}`);

  let made = 0;
  /** A user of its own, with calendars of these names. */
  async function newUser(...calendars: string[]) {
    const [user, password] = [`user${++made}@example.org`, `pässword-${crypto.randomUUID()}`];
    writeFileSync(users, `${user}:${password}\n`, { flag: 'a' });
    const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

    async function send(method: string, path: string, body?: string) {
      const response = await fetch(`${url}/${user}/${path}`, { method, body, headers: { authorization } });
      if (!response.ok) throw new Error(`Radicale answered ${response.status} to ${method} ${path}`);
      return (await response.text()).replace(/\r\n /g, '').replaceAll('\r', '');
    }
    for (const name of calendars) {
      const set = `<set xmlns="DAV:"><prop><displayname>${name}</displayname></prop></set>`;
      await send('MKCALENDAR', `${name}/`, `<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav">${set}</mkcalendar>`);
    }
    return {
      user,
      password,
      /** The body for `POST /account/linked`. A member also needs `host` in WEB_ALLOWED_HOSTS. */
      account: {
        kind: 'calendar',
        name: 'Radicale',
        details: { protocol: 'caldav', server: url, user },
        secret: password,
      },
      /** As another program would. `path` is such as `Home/visit.ics`. */
      put: (path: string, ics: string) => send('PUT', path, ics),
      /** The text of each VEVENT in a calendar. */
      events: async (calendar = calendars[0]) =>
        (await send('GET', `${calendar}/`)).match(/BEGIN:VEVENT.*?END:VEVENT/gs) ?? [],
    };
  }

  return {
    host,
    url,
    newUser,
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

if (import.meta.main && noRadicale) console.error('The CalDAV tests cannot run and are left out: install radicale.');
