/** Fills the database with copies of rows that real use has left there, as thousands of real tasks would take too long. */
import type { Service } from '../../harness/service.ts';

const OF_A_TASK = ['tasks', 'inputs', 'turns', 'calls', 'events', 'usage', 'outbox'];
const COLUMNS = `
  select column_name as name, data_type as type from information_schema.columns
  where table_schema = 'holdfast' and table_name = $1 and is_identity = 'NO' and is_generated = 'NEVER'`;
/** Otherwise the service would index all the copies for its memory while it is measured. */
const SETTLE = `
  insert into readings select id, 'index', event_count from conversations
  on conflict (conversation_id, reader) do update set through = excluded.through;
  analyze`;

/** `special` gives the SQL for a column's value in copy number `copy`. Ids are replaced alike in every table. */
async function copy(service: Service, tables: string[], chatId: string, times: number, special: object) {
  const statements = [];
  for (const table of tables) {
    const columns = await service.sql(COLUMNS, table);
    const values = columns.map(({ name, type }) => {
      const usual = type === 'uuid' ? `uuid_of(old.${name}, copy)` : `old.${name}`;
      const earlier = type.startsWith('timestamp') ? `old.${name} - copy * interval '1 minute'` : undefined;
      const given = { person_id: 'old.person_id', source_id: `source_id || '/' || gen_random_uuid()`, ...special };
      return given[`${table}.${name}`] ?? given[name] ?? earlier ?? usual;
    });
    const own = columns.some(({ name }) => name === 'chat_id')
      ? `old.chat_id = '${chatId}'`
      : `old.task_id in (select id from tasks where chat_id = '${chatId}')`;
    statements.push(`
      insert into ${table} (${columns.map(({ name }) => name)}) select ${values}
      from ${table} old, generate_series(1, ${times}) copy where ${table === 'chats' ? `id = '${chatId}'` : own};`);
  }
  await service.sql(`
    create or replace function uuid_of(id uuid, copy integer) returns uuid
    return overlay(overlay(md5(id::text || copy) placing '4' from 13) placing '8' from 17)::uuid;
    ${statements.join('')}`);
}

export async function copyChat(service: Service, chatId: string, times: number) {
  await copy(service, ['chats', 'conversations', ...OF_A_TASK], chatId, times, { address: `address || '0' || copy` });
  await service.sql(SETTLE);
}

/** Repeats all that was said in a chat with one conversation. */
export async function lengthen(service: Service, chatId: string, times: number) {
  const [{ id, turns, events }] = await service.sql(
    `select id, event_count as events, (select max(number) from turns where conversation_id = id) as turns
    from conversations where chat_id = $1`,
    chatId,
  );
  await copy(service, OF_A_TASK, chatId, times, {
    chat_id: 'old.chat_id',
    conversation_id: 'old.conversation_id',
    turn: `turn + copy * ${turns}`,
    'turns.number': `number + copy * ${turns}`,
    'events.number': `number + copy * ${events}`,
  });
  await service.sql('update conversations set event_count = $2 where id = $1', id, events * (times + 1));
  await service.sql(SETTLE);
}
