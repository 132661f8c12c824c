// What an account names: the hosts that it connects to, and the texts that would give it away.

import { unescape as percentDecode } from 'node:querystring';
import { Problem } from '../contracts/problem.ts';
import { maskerOf } from '../secrets/masking.ts';
import type { Login } from './accounts.ts';

/** A part of a shared calendar's address that is long enough to be its key. */
const TOKEN = /[\w-]{24,}/g;

/** A calendar's address as people paste it: bare, or with `webcal://` for `https://`. */
export function calendarUrlOf({ details, secret }: Login<'calendar'>): URL {
  const [field, typed] = details.protocol === 'ics' ? ['secret', secret.trim()] : ['server', details.server];
  const address = typed.replace(/^webcals?:\/\//i, '');
  const url = URL.parse(/^\w+:\/\//.test(address) ? address : `https://${address}`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Problem('Give an address that starts with https://, http:// or webcal://.', { field });
  if (details.protocol === 'caldav' && (url.username || url.password))
    throw new Problem('Give the address without a user name or password.', { field });
  return url;
}

/** As a URL spells them. */
export function hostsOf(login: Login): string[] {
  if (login.kind === 'calendar') return [calendarUrlOf(login).hostname];
  const hosts = [login.details.imap.host, login.details.smtp.host];
  return [...new Set(hosts.map((host) => URL.parse(`https://${host}`)?.hostname ?? host))];
}

export function secretsOf(login: Login): string[] {
  const { details, secret } = login;
  if ('user' in details) return [secret, Buffer.from(`${details.user}:${secret}`).toString('base64')];

  const { host, pathname, search, password } = calendarUrlOf({ ...login, kind: 'calendar', details });
  const rest = pathname + search;
  const tokens = rest.match(TOKEN)?.filter((token) => /\d/.test(token)) ?? [];
  return [host + rest, host + percentDecode(rest), percentDecode(password), ...tokens].filter(Boolean);
}

/** For all that these accounts' servers say, which may quote what they were sent. */
export const maskerOfLogins = (...logins: Login[]) => maskerOf(logins.flatMap(secretsOf));
