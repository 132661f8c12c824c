// A calendar that is shared as one file at a secret address.
import { unescape as percentDecode } from 'node:querystring';
import { Problem } from '../contracts/problem.ts';
import type { Login } from '../linked/accounts.ts';
import { calendarUrlOf } from '../linked/addresses.ts';
import type { Guard } from '../network/guard.ts';
import { decode } from '../system/encoding.ts';
import { basicAuthorization, describeStatus, sender } from './http.ts';

/** Some programs fold a line in the middle of a letter's bytes, so lines are joined before those are read. */
function textOf(bytes: Buffer): string {
  const unfolded = Buffer.from(bytes.toString('latin1').replace(/\r?\n[ \t]/g, ''), 'latin1');
  return decode(unfolded)?.text ?? '';
}

export async function fetchFeed(login: Login<'calendar'>, guard: Guard, signal: AbortSignal): Promise<string> {
  const url = calendarUrlOf(login);
  const authorization = basicAuthorization(percentDecode(url.username), percentDecode(url.password));
  const send = sender(guard, signal, ({ host }) => (url.username && host === url.host ? authorization : undefined));

  const answer = await send(url, { headers: { accept: 'text/calendar, */*;q=0.1' } });
  if (!answer.ok) {
    const advice = answer.status < 500 ? ' The address may be wrong, or no longer shared.' : '';
    throw new Problem(describeStatus(answer) + advice, { field: 'secret' });
  }
  const text = textOf(answer.body);
  if (!/^\s*BEGIN:VCALENDAR/i.test(text))
    throw new Problem(`${url.host} sends no calendar at that address. Use the one for iCal or ICS, not a web page's.`, {
      field: 'secret',
    });
  if (!/END:VCALENDAR/i.test(text.trimEnd().slice(-1000)))
    throw new Problem(`The calendar that ${url.host} sends is cut off.`);
  return text;
}
