// The sandbox's secrets. Settings declare them, and each chat's record `secrets` names those that it has.
import { sql } from 'kysely';
import pLimit from 'p-limit';
import type { Person } from '../../access/people.ts';
import { CHAT_LABEL, changeRecord, findSandboxSecret, sandboxSecret, variableOf } from '../../access/records/index.ts';
import { RefusedSettings } from '../../config/fault.ts';
import { type Changes, previewSettings, saveSettings } from '../../config/save.ts';
import { checkChanges, surroundingsOf } from '../../settings-check/index.ts';
import type { ApiParts } from '../parts.ts';
import { fieldRefusal, found, Refusal } from '../refusal.ts';
import type { Router } from '../router.ts';

const MAX_CANDIDATES = 20;
const UNSET = { NAME: null, FOR: null, VALUE: null, FILE: null, HOSTS: null, HEADERS: null };
const LAST_USED = sql`coalesce((select max(created_at) from tasks where chat_id = chats.id), chats.created_at)`;

const hasSecret = (name: string) => sql<boolean>`chats.id in (
  select chat_id from records, jsonb_array_elements_text(case kind when 'secrets' then value::jsonb end) as secret
  where lower(secret) = lower(${name})
)`;

function entryAt(index: number, members: Changes): Changes {
  return Object.fromEntries(Object.entries(members).map(([member, value]) => [`SECRETS__${index}__${member}`, value]));
}

/** A request's fields are named as the members of its entry. */
function blameFields(error: unknown): never {
  if (!(error instanceof RefusedSettings)) throw error;
  const faults = Object.entries(error.fields).map(([setting, text]) => [
    setting.replace(/.*__/, '').toLowerCase(),
    text,
  ]);
  throw new Refusal(400, error.message, Object.fromEntries(faults));
}

export function secretRoutes(route: Router, parts: ApiParts): void {
  const { db, tasks, sources, settings, sandbox, log } = parts;
  // Two that were added at once would take the same number.
  const inTurn = pLimit(1);

  const declared = (name: string) => found(findSandboxSecret(settings(), name), 'secret');
  const chats = () =>
    db
      .selectFrom('chats')
      .select(['id', 'createdAt', CHAT_LABEL.as('label')])
      .orderBy(LAST_USED, 'desc');
  const holdersOf = (name: string) => chats().where(hasSecret(name)).execute();
  const shown = ({ id, label, createdAt }: { id: string; label: string; createdAt: Date }) => ({
    id,
    label,
    createdAt: createdAt.toISOString(),
    project: sandbox.workspace(id).project,
  });

  async function setGrant(person: Person, name: string, chatId: string, isGranted: boolean) {
    function edit(before: string[] = []): string[] | null {
      const others = before.filter((other) => other.toLowerCase() !== name.toLowerCase());
      if (isGranted) return others.length < before.length ? before : [...others, name];
      return others.length > 0 ? others : null;
    }
    const actor = { ...person, via: 'web' };
    await tasks.transact(person, (change) => changeRecord(change, actor, { kind: 'secrets', key: chatId }, edit));
    return {};
  }

  async function takeBackFromAll(person: Person, name: string): Promise<void> {
    for (const { id } of await holdersOf(name)) await setGrant(person, name, id, false);
  }

  route('GET /secrets', () => {
    const listed = settings().SECRETS.flatMap(({ NAME: name, FOR, HOSTS: hosts, HEADERS: headers }) =>
      name && FOR === 'sandbox' ? { name, variable: variableOf(name), hosts, headers } : [],
    );
    return Promise.all(listed.map(async (one) => ({ ...one, chats: (await holdersOf(one.name)).map(shown) })));
  });

  route('POST /secrets', ({ person, body: { name, value, hosts, headers, isVisible } }) =>
    inTurn(async () => {
      // As the settings will read them, since none at all would show commands the value.
      const hasHosts = /[^\s,;]/.test(hosts.join(''));
      if (!hasHosts && !isVisible)
        throw fieldRefusal(400, 'hosts', 'Name the hosts that may get it, or let commands see the value.');
      if (hasHosts && isVisible) throw fieldRefusal(400, 'hosts', 'A secret that commands see has no hosts.');

      const index = Math.max(0, ...settings().SECRETS.map((secret) => secret.index)) + 1;
      const members = { NAME: name, FOR: 'sandbox', VALUE: value, HOSTS: hosts.join(), HEADERS: headers.join() };
      const changes = entryAt(index, members);
      await checkChanges(sources, changes, surroundingsOf(parts)).catch(blameFields);
      // An earlier secret of this name may have been deleted by hand.
      await takeBackFromAll(person, name);
      saveSettings(sources, changes);
      log.info({ personId: person.id, name }, 'An admin added a secret.');
      return {};
    }),
  );

  route('DELETE /secrets/:name', ({ person, params: { name } }) =>
    inTurn(async () => {
      const changes = entryAt(declared(name).index, UNSET);
      previewSettings(sources, changes);
      await takeBackFromAll(person, name);
      saveSettings(sources, changes);
      log.info({ personId: person.id, name }, 'An admin removed a secret.');
      return {};
    }),
  );

  route('GET /secrets/:name/candidates', async ({ params: { name }, query: { search } }) => {
    const matching = chats().where(sql<boolean>`strpos(lower(${CHAT_LABEL}), lower(${search})) > 0`);
    const lacking = matching.where((eb) => eb.not(hasSecret(name)));
    return (await lacking.limit(MAX_CANDIDATES).execute()).map(shown);
  });

  route('POST /secrets/:name/chats/:id', ({ person, params: { name, id } }) => {
    const { NAME = name } = declared(name);
    sandboxSecret(settings(), NAME);
    return setGrant(person, NAME, id, true);
  });
  route('DELETE /secrets/:name/chats/:id', ({ person, params: { name, id } }) => setGrant(person, name, id, false));
}
