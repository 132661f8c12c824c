// A webhook is a trigger whose events are the requests that reach its address.
import { hash, randomBytes } from 'node:crypto';
import { assureMay } from '../../access/may.ts';
import { isTooDeep } from '../../config/nesting.ts';
import type { ReminderSettings } from '../../config/sections/reminder.ts';
import { Problem } from '../../contracts/problem.ts';
import { dbOf, type Store } from '../../store/database.ts';
import { decode } from '../../system/encoding.ts';
import type { LockedChat } from '../../tasks/index.ts';
import { jsonIn } from '../../text/json.ts';
import { type Action, createTrigger, type Maker } from '../manage.ts';
import { ACTIVE, type Reminder } from '../rows.ts';
import { MINUTE_MS } from '../zone.ts';
import { passes, valuesAt } from './fields.ts';
import { type Arrival, receiveEvent } from './receive.ts';
import { eventsOf, pendingOf } from './rows.ts';
import type { Delivery } from './signatures.ts';

export const HOOK_PATH = '/hooks/in';
const MAX_A_MINUTE = 600;
const MAX_PENDING = 1000;
const MAX_ID_CHARS = 200;

/** Not `X-Gitlab-Event-UUID`, which an event shares with those that it leads to. */
const ID_HEADERS = ['idempotency-key', 'webhook-id', 'svix-id', 'x-github-delivery', 'x-gitea-delivery'];
const TYPE_HEADERS = ['x-gitea-event', 'x-github-event', 'x-gitlab-event'];

export const addressOf = ({ hookToken }: Reminder, origin: string) => `${origin}${HOOK_PATH}/${hookToken}`;

export function createWebhook(
  chat: LockedChat,
  maker: Maker,
  { filter = [], ...draft }: Action & { name: string; filter?: string[] },
  settings: ReminderSettings,
): Promise<Reminder> {
  const hookToken = randomBytes(24).toString('base64url');
  return createTrigger(chat, maker, { ...draft, source: { kind: 'webhook', filter }, hookToken }, settings);
}

/** In the form that Standard Webhooks needs, which the other senders take as it is. */
export const newSecret = () => `whsec_${randomBytes(24).toString('base64')}`;

export async function setSecret(chat: LockedChat, webhook: Reminder, hookSecret: string | null): Promise<void> {
  assureMay(chat.actor, 'decide', webhook);
  if (!webhook.hookToken) throw new Problem('That reminder is no webhook.');
  await dbOf(chat).updateTable('reminders').set({ hookSecret }).where('id', '=', webhook.id).execute();
}

export function webhookAt(store: Store, token: string): Promise<Reminder | undefined> {
  const webhooks = dbOf(store).selectFrom('reminders').selectAll().where('state', 'in', ACTIVE);
  return webhooks.where('hookToken', '=', token).executeTakeFirst();
}

/** JSON, if it is that or a form. `curl -d` calls anything a form, and GitHub can put its JSON into one. */
function contentOf({ header, body }: Delivery): string {
  const type = header('content-type') ?? '';
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1];
  const text = decode(body, charset)?.text ?? `(${body.length} bytes that are no text)`;
  const isForm = type.includes('x-www-form-urlencoded') && /^[\w%.[\]-]+=/.test(text);
  if (!isForm) return text;
  const form = new URLSearchParams(text);
  const fields = [...Map.groupBy(form, ([name]) => name)].map(([name, pairs]) => {
    const values = pairs.map(([, value]) => value);
    return [name, values.length === 1 ? values[0] : values];
  });
  return (form.size === 1 && form.get('payload')) || JSON.stringify(Object.fromEntries(fields));
}

export function arrivalOf(delivery: Delivery, { source }: Reminder): Arrival {
  const first = (names: string[]) => names.map(delivery.header).find(Boolean);
  const id = first(ID_HEADERS) ?? crypto.randomUUID();
  // GitLab writes merge_request as "Merge Request Hook".
  const type = first(TYPE_HEADERS)
    ?.replace(/ Hook$/, '')
    .replaceAll(' ', '_')
    .toLowerCase();
  const content = contentOf(delivery);
  const data = jsonIn(content);
  if (isTooDeep(data)) throw new Problem('The body is nested too deeply.');

  const valuesOf = (path: string) => (path === '@event' ? [type ?? ''] : valuesAt(data, path));
  return {
    sourceId: id.length > MAX_ID_CHARS ? hash('sha256', id) : id,
    summary: [type, content.slice(0, 2000).trim() || '(empty)'].filter(Boolean).join(': '),
    content,
    // GitHub pings a webhook when it is added.
    isFiltered: type === 'ping' || !passes(source?.kind === 'webhook' ? source.filter : [], valuesOf),
  };
}

/** Why the sender should come back later, if it should. */
async function overloadOf(store: Store, { id }: Reminder): Promise<string | undefined> {
  const earlier = await eventsOf(store, id)
    .select('createdAt')
    .orderBy('id', 'desc')
    .offset(MAX_A_MINUTE - 1)
    .limit(1)
    .executeTakeFirst();
  if (earlier && Date.now() - earlier.createdAt.getTime() < MINUTE_MS)
    return `This webhook takes ${MAX_A_MINUTE} deliveries a minute.`;
  const isFull = await pendingOf(store, id)
    .select('id')
    .offset(MAX_PENDING - 1)
    .limit(1)
    .executeTakeFirst();
  return isFull && `This webhook has ${MAX_PENDING} deliveries that have yet to run.`;
}

/** A repeat is acknowledged however busy the webhook is. */
export async function receiveDelivery(chat: LockedChat, webhook: Reminder, arrival: Arrival) {
  const known = eventsOf(chat, webhook.id).select('id').where('sourceId', '=', arrival.sourceId);
  if (await known.executeTakeFirst()) return { status: 'repeat' } as const;
  const overload = await overloadOf(chat, webhook);
  if (overload) return { status: 'busy', cause: overload } as const;
  await receiveEvent(chat, webhook, arrival);
  return { status: arrival.isFiltered ? 'filtered' : 'accepted' } as const;
}
