// Vectors are not here: their table needs pgvector and an embedder's dimensions, so it is made when both are at hand.
export const knowledge = `
create table passages (
  number integer primary key generated always as identity,
  id uuid not null unique,
  person_id uuid references people,
  chat_id uuid references chats on delete cascade,
  scope uuid not null generated always as (coalesce(person_id, chat_id)) stored,
  kind text not null check (kind in ('fact', 'note', 'document', 'conversation')),
  source text not null,
  conversation_id uuid references conversations on delete cascade,
  text text not null,
  metadata jsonb not null,
  words tsvector not null,
  consolidated boolean not null default false,
  created_at timestamptz not null default clock_timestamp(),
  check ((person_id is null) <> (chat_id is null))
);
create index on passages (scope, kind, created_at);
create index on passages (scope, source);
create index on passages (chat_id) where chat_id is not null;
create index on passages (conversation_id) where conversation_id is not null;
create index passage_words on passages using gin ((array[scope::text || kind]), words) with (gin_pending_list_limit = 128);

create table unembedded (
  number integer primary key references passages on delete cascade
);

create table vector_space (
  embedder text primary key,
  dimensions integer not null
);

create table readings (
  conversation_id uuid not null references conversations on delete cascade,
  reader text not null,
  through integer not null,
  primary key (conversation_id, reader)
);

alter table inputs add column supplement json;
alter table people add column successor_id uuid references people;
`;
