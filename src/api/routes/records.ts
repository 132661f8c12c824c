import type { Person } from '../../access/people.ts';
import { PROFILE_NAME } from '../../access/profiles.ts';
import { changeRecord, listAudit, type RecordName, recordsOf, rollBack } from '../../access/records/index.ts';
import { RECORDS } from '../../contracts/records.ts';
import { managedChats, optionsIn } from '../../tools/manager/desk.ts';
import type { ApiParts } from '../parts.ts';
import { found } from '../refusal.ts';
import type { Router } from '../router.ts';

const MAX_CHATS = 1000;

const actorFor = (person: Person) => ({ ...person, via: 'web' });

export function recordRoutes(route: Router, { tasks, managing }: ApiParts): void {
  const { db } = tasks;
  const chatsOf = (person: Person) => managedChats(db, actorFor(person)).select(PROFILE_NAME.as('profile'));

  function edit(person: Person, name: RecordName, { value, dryRun }: { value: unknown; dryRun?: boolean }) {
    return tasks.transact((change) =>
      changeRecord(change.db, actorFor(person), name, () => value, { ...optionsIn(change, managing), dryRun }),
    );
  }

  route('GET /profiles', async () => {
    const rows = await db.selectFrom('records').selectAll().where('kind', '=', 'profile').orderBy('key').execute();
    return {
      profiles: rows.map(({ key, value }) => ({ name: key, profile: RECORDS.profile.parse(value) })),
      tools: managing.toolNames(),
      hooks: managing.hooks.filter(({ always }) => !always).map(({ name }) => name),
    };
  });
  route('POST /profiles/:name', ({ person, params, body }) =>
    edit(person, { kind: 'profile', key: params.name }, body),
  );

  route('GET /chats', ({ person }) =>
    chatsOf(person).where('address', 'is not', null).orderBy('channel').orderBy('address').limit(MAX_CHATS).execute(),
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
    tasks.transact((change) => rollBack(change.db, actorFor(person), params.id, optionsIn(change, managing))),
  );
}
