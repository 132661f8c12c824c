// A CalDAV server: finding its calendars, and reading and writing the files in them.
import { davRequest } from 'tsdav';
import { z } from 'zod';
import { Problem } from '../contracts/problem.ts';
import type { Login } from '../linked/accounts.ts';
import { calendarUrlOf } from '../linked/addresses.ts';
import type { Guard } from '../network/guard.ts';
import { type Answer, basicAuthorization, describeStatus, follow, type Send, sender, Unanswered } from './http.ts';

const NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"';
const PROPERTIES = `<d:propfind ${NAMESPACES}><d:prop>
  <d:resourcetype/><d:displayname/><d:current-user-principal/><d:current-user-privilege-set/>
  <c:calendar-home-set/><c:calendar-user-address-set/><c:supported-calendar-component-set/>
</d:prop></d:propfind>`;

// tsdav gives an element as an object, a list of them, or its text, which it makes a number if it can.
const Text = z.union([
  z.string(),
  z.number().transform(String),
  z.object({ _cdata: z.string() }).transform((it) => it._cdata),
]);
const many = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => [value ?? []].flat(), z.array(item));
const Hrefs = z
  .object({ href: many(Text.catch('')) })
  .transform(({ href }) => href.filter(Boolean))
  .catch([]);
const Names = z.looseObject({}).transform((element) => Object.keys(element));
const Component = z.object({ _attributes: z.object({ name: z.string() }) }).transform((it) => it._attributes.name);

const Properties = z.object({
  resourcetype: Names.catch([]),
  displayname: Text.catch(''),
  currentUserPrincipal: Hrefs,
  currentUserPrivilegeSet: z.object({ privilege: many(Names) }).catch({ privilege: [] }),
  calendarHomeSet: Hrefs,
  calendarUserAddressSet: Hrefs,
  supportedCalendarComponentSet: z.object({ comp: many(Component) }).catch({ comp: [] }),
  calendarData: Text.catch(''),
});
type Resource = z.infer<typeof Properties> & { url: URL };

export interface Collection {
  /** It ends in a slash. */
  url: URL;
  name: string;
  isWritable: boolean;
}

export interface CalendarFile {
  url: URL;
  text: string;
  etag: string;
}

/** The server answers, but not as a CalDAV server does there. */
class NoCalDav extends Problem {}

function collectionOf(resource: Resource): Collection[] {
  const { resourcetype, displayname, supportedCalendarComponentSet, currentUserPrivilegeSet } = resource;
  const { comp: components } = supportedCalendarComponentSet;
  if (!resourcetype.includes('calendar') || (components.length > 0 && !components.includes('VEVENT'))) return [];

  const url = new URL(resource.url.href.replace(/\/?$/, '/'));
  const privileges = currentUserPrivilegeSet.privilege.flat();
  const isWritable = privileges.length === 0 || privileges.some((name) => /^(all|write|writeContent|bind)$/.test(name));
  return [{ url, name: displayname || (url.pathname.split('/').at(-2) ?? url.host), isWritable }];
}

export class CalDav {
  readonly #start: URL;
  readonly #send: Send;

  constructor(login: Login<'calendar'>, user: string, guard: Guard, signal: AbortSignal) {
    this.#start = calendarUrlOf(login);
    // Also to other hosts that the server names, as iCloud keeps the calendars on one. It has the password anyway.
    const send = sender(guard, signal, () => basicAuthorization(user, login.secret));
    this.#send = async (url, request) => {
      const answer = await send(url, request);
      if (answer.status !== 401) return answer;
      if (/^digest(?!.*\bbasic\b)/i.test(answer.header('www-authenticate')))
        throw new Problem(`${answer.url.host} takes only Digest authentication. Set it to Basic.`);
      throw new Problem(`${answer.url.host} refused the user name or password. Many providers want an app password.`, {
        field: 'secret',
      });
    };
  }

  /** An address of one calendar gives only that. `addresses` are those that the server knows its user by. */
  async discover(): Promise<{ collections: Collection[]; addresses: string[] }> {
    const entrance = await this.#findEntrance();
    const [href] = entrance.currentUserPrincipal;
    const [principal = entrance] = href ? await this.#ask(follow(entrance.url, href), 'PROPFIND', 0, PROPERTIES) : [];
    const addresses = principal.calendarUserAddressSet;
    if (entrance.resourcetype.includes('calendar')) return { collections: collectionOf(entrance), addresses };

    const homes = principal.calendarHomeSet.slice(0, 10).map((home) => follow(principal.url, home));
    const members = await Promise.all(homes.map((home) => this.#ask(home, 'PROPFIND', 1, PROPERTIES)));
    return { collections: members.flat().flatMap(collectionOf), addresses };
  }

  /** The files with an entry that touches the time between two moments. Recurrences are left as rules. */
  async filesBetween({ url }: Collection, fromMs: number, toMs: number): Promise<Omit<CalendarFile, 'etag'>[]> {
    const [start, end] = [fromMs, toMs].map((ms) => new Date(ms).toISOString().replace(/[-:]|\.\d+/g, ''));
    const query = `<c:calendar-query ${NAMESPACES}><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>
      <c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="${start}" end="${end}"/></c:comp-filter></c:comp-filter>
    </c:filter></c:calendar-query>`;
    const found = await this.#ask(url, 'REPORT', 1, query);
    return found.flatMap(({ url, calendarData: text }) => (text ? { url, text } : []));
  }

  async read(url: URL): Promise<CalendarFile | undefined> {
    const answer = await this.#send(url);
    if (answer.status === 404 || answer.status === 410) return undefined;
    if (!answer.ok) throw new Problem(describeStatus(answer));
    // A proxy that can compress marks the tag as weak, and If-Match takes no such tag.
    return { url, text: answer.body.toString(), etag: answer.header('etag').replace(/^W\//, '') };
  }

  /** Each of these three returns false, having done nothing, if the file is not as it was expected. */
  create(url: URL, text: string): Promise<boolean> {
    return this.#change(url, { 'if-none-match': '*' }, text);
  }

  replace({ url, etag }: CalendarFile, text: string): Promise<boolean> {
    return this.#change(url, { 'if-match': etag || '*' }, text);
  }

  delete({ url, etag }: CalendarFile): Promise<boolean> {
    return this.#change(url, { 'if-match': etag || '*' });
  }

  /** Whether the server itself tells an entry's guests of it. */
  async sendsInvitations({ url }: Collection): Promise<boolean> {
    return (await this.#send(url, { method: 'OPTIONS' })).header('dav').includes('calendar-auto-schedule');
  }

  async #change(url: URL, condition: Record<string, string>, body?: string): Promise<boolean> {
    const headers = { ...condition, 'content-type': 'text/calendar; charset=utf-8' };
    const answer = await this.#send(
      url,
      body ? { method: 'PUT', headers, body } : { method: 'DELETE', headers: condition },
    );
    if (answer.ok) return true;
    if (answer.status === 412 || (!body && answer.status === 404) || answer.body.includes('no-uid-conflict'))
      return false;
    if (answer.status >= 500 && answer.status !== 507) throw new Unanswered(describeStatus(answer));
    throw new Problem(`${describeStatus(answer)} Nothing was changed.`);
  }

  /** The last place is that of a Nextcloud whose web server does not know the well-known one. */
  async #findEntrance(): Promise<Resource> {
    const start = this.#start;
    const wellKnown = new URL('/.well-known/caldav', start);
    const places = start.pathname === '/' ? [wellKnown, start] : [start, wellKnown];
    let refusal = '';
    for (const place of [...places, new URL(`${start.pathname.replace(/\/$/, '')}/remote.php/dav/`, start)]) {
      try {
        const [found] = await this.#ask(place, 'PROPFIND', 0, PROPERTIES);
        const leads = found && [...found.currentUserPrincipal, ...found.calendarHomeSet, ...collectionOf(found)];
        if (found && leads?.length) return found;
      } catch (error) {
        if (!(error instanceof NoCalDav)) throw error;
        refusal ||= ` ${error.message}`;
      }
    }
    throw new Problem(`No CalDAV server was found at that address.${refusal}`, { field: 'server' });
  }

  async #ask(url: URL, method: 'PROPFIND' | 'REPORT', depth: 0 | 1, xml: string): Promise<Resource[]> {
    const headers = { depth: `${depth}`, 'content-type': 'application/xml; charset=utf-8' };
    const body = `<?xml version="1.0" encoding="utf-8"?>\n${xml}`;
    return resourcesIn(await this.#send(url, { method, headers, body }));
  }
}

async function resourcesIn(answer: Answer): Promise<Resource[]> {
  if (answer.status !== 207) throw new NoCalDav(describeStatus(answer));
  // tsdav's own requests would pass over refusals, and lose the address that a redirect led to. So it only parses.
  const fetch = async () => new Response(answer.body.toString(), { headers: { 'content-type': 'text/xml' } });
  const responses = await davRequest({ url: answer.url.href, init: { method: 'GET', body: undefined }, fetch });
  if (!responses.every(({ raw }) => raw?.multistatus !== undefined))
    throw new NoCalDav(`The answer of ${answer.url.host} cannot be read.`);
  if (responses.some(({ status }) => status === 507))
    throw new Problem(`${answer.url.host} gives only a part of so many entries. Ask for fewer days.`);
  return responses.flatMap(({ ok, href, props }) =>
    ok && href && props ? { ...Properties.parse(props), url: follow(answer.url, Text.parse(href)) } : [],
  );
}
