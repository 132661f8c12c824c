import { sql } from 'kysely';
import type { Person } from '../../access/people.ts';
import { changeRecord, listAudit, type RecordName, recordsOf, rollBack } from '../../access/records/index.ts';
import { managedChats } from '../../access/records/managed-chats.ts';
import { listProfiles } from '../../access/records/store.ts';
import type { Received } from '../../contracts/api/index.ts';
import { optionsIn } from '../../tools/manager/desk.ts';
import { assureBasis } from '../basis.ts';
import type { ApiParts } from '../parts.ts';
import { found } from '../refusal.ts';
import type { Router } from '../router.ts';

const MAX_CHATS = 1000;
/** Web and terminal chats are many, and matter here once something is set for them. */
const IS_LISTED = sql<boolean>`(address is not null or id in (
  select chat_id from records where kind <> 'binding' or value->>'profile' <> 'default'
))`;

const actorFor = (person: Person) => ({ ...person, via: 'web' });

export function recordRoutes(route: Router, { db, tasks, managing }: ApiParts): void {
  const chatsOf = (person: Person) => managedChats(db, person);

  function edit(person: Person, name: RecordName, { value, dryRun, basis }: Received<'POST /profiles/:name', 'body'>) {
    function replace(before: unknown): unknown {
      assureBasis(basis, () => before);
      return value;
    }
    return tasks.transact(person, (change) =>
      changeRecord(change, actorFor(person), name, replace, { ...optionsIn(change, managing), dryRun }),
    );
  }

  route('GET /profiles', async () => ({
    profiles: await listProfiles(db),
    tools: managing.toolNames(),
    hooks: managing.hooks.filter(({ always }) => !always).map(({ name }) => name),
  }));
  route('POST /profiles/:name', ({ person, params, body }) =>
    edit(person, { kind: 'profile', key: params.name }, body),
  );

  route('GET /chats', ({ person }) =>
    chatsOf(person).where(IS_LISTED).orderBy('channel').orderBy('address').limit(MAX_CHATS).execute(),
  );
  route('GET /chats/:id', async ({ person, params: { id } }) => ({
    ...found(await chatsOf(person).where('id', '=', id).executeTakeFirst(), 'chat'),
    records: await recordsOf(db, id),
  }));
  route('POST /chats/:id/records/:kind', ({ person, params, body }) =>
    edit(person, { kind: params.kind, key: params.id }, body),
  );

  route('GET /audit', ({ person, query }) => listAudit(db, person, query));
  route('POST /audit/:id/rollback', ({ person, params }) =>
    tasks.transact(person, (change) => rollBack(change, actorFor(person), params.id, optionsIn(change, managing))),
  );
}
