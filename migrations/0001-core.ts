// Bodies are `json`, not `jsonb`: it keeps key order and NULs, so a stored prompt is sent again byte for byte.
export const core = `
create table install (
  id uuid primary key,
  claimed boolean not null,
  seen_at timestamptz not null default now()
);
insert into install values (gen_random_uuid(), false);

create table people (
  id uuid primary key,
  name text not null,
  role text not null check (role in ('member', 'manager', 'admin')),
  is_owner boolean not null default false,
  disabled boolean not null default false,
  login text unique,
  password_hash text,
  created_at timestamptz not null default now()
);
create unique index one_owner on people (is_owner) where is_owner;

create table identities (
  channel text not null,
  external_id text not null,
  person_id uuid not null references people,
  admitted boolean not null,
  linked boolean not null default false,
  primary key (channel, external_id)
);
create index on identities (person_id);

create table keys (
  id uuid primary key,
  kind text not null check (kind in ('session', 'token', 'invitation', 'link')),
  hash text not null unique,
  person_id uuid references people,
  role text,
  name text,
  created_at timestamptz not null default now(),
  last_used_at timestamptz,
  expires_at timestamptz
);

create table bots (
  name text primary key,
  platform text not null,
  users json not null,
  policy json not null,
  last_error text,
  last_error_at timestamptz
);

create table chats (
  id uuid primary key,
  channel text not null,
  address text,
  person_id uuid not null references people,
  title text,
  is_group boolean not null default false,
  is_permanent boolean not null default false,
  parent_address text,
  route text,
  route_is_unlisted boolean not null default false,
  mode text not null default 'agent' check (mode in ('agent', 'chat')),
  effort text,
  instructions text,
  rules json not null default '[]',
  conversation_id uuid not null,
  created_at timestamptz not null default now(),
  unique (channel, address)
);
create index on chats (person_id);
create index on chats (conversation_id);

create table conversations (
  id uuid primary key,
  chat_id uuid not null references chats on delete cascade,
  parent_id uuid references conversations on delete cascade,
  delegate json,
  title text not null default '',
  prompt json,
  first_turn integer not null default 1,
  summary_turn integer,
  measured json,
  holds_outside boolean not null default false,
  event_count integer not null default 0,
  updated_at timestamptz not null default now(),
  said_at timestamptz,
  created_at timestamptz not null default clock_timestamp()
);
create index on conversations (chat_id);
create index on conversations (parent_id) where parent_id is not null;
alter table chats add foreign key (conversation_id) references conversations deferrable initially deferred;

create table records (
  kind text not null,
  key text not null,
  chat_id uuid references chats on delete cascade,
  value json not null,
  primary key (kind, key)
);
create index on records (chat_id);
insert into records values ('profile', 'default', null, '{}');

-- It outlives the chats that it speaks of.
create table audit (
  id integer primary key generated always as identity,
  at timestamptz not null default clock_timestamp(),
  person_id uuid not null references people,
  kind text not null,
  key text not null,
  chat_id uuid,
  via text not null,
  before json,
  after json,
  undoes integer unique references audit
);
create index on audit (kind, key);

create table reads (
  conversation_id uuid not null references conversations on delete cascade,
  person_id uuid not null references people,
  at timestamptz not null default now(),
  primary key (conversation_id, person_id)
);

create table tasks (
  id uuid primary key,
  chat_id uuid not null references chats on delete cascade,
  conversation_id uuid not null references conversations on delete cascade,
  person_id uuid not null references people,
  state text not null check (state in ('queued', 'open', 'done', 'failed', 'stopped')),
  parent_id uuid,
  also_for uuid[] not null default '{}',
  root_id uuid,
  root_conversation_id uuid,
  plan json,
  step_id text,
  outcome json,
  reported boolean not null default false,
  awaits_children boolean not null default false,
  asleep boolean not null default false,
  trouble json,
  pause json,
  marks json not null default '{}',
  todos json,
  compaction_due text check (compaction_due in ('full', 'overflow', 'asked')),
  fallback_route text,
  pinned_to text,
  steps integer not null default 0,
  work_ms double precision not null default 0,
  worked_until timestamptz,
  failed_run_id text,
  created_at timestamptz not null default clock_timestamp(),
  closed_at timestamptz
);
create unique index one_open_task on tasks (conversation_id) where state = 'open';
create index live_tasks on tasks (chat_id) where state in ('queued', 'open');
create index on tasks (conversation_id, created_at);
create index on tasks (chat_id);
create index on tasks (created_at);
create index on tasks (parent_id) where parent_id is not null;
create index on tasks (root_id) where root_id is not null;

create table inputs (
  id integer primary key generated always as identity,
  source_id text not null unique,
  task_id uuid not null references tasks on delete cascade,
  person_id uuid not null references people,
  kind text not null check (kind in ('message', 'notice', 'report')),
  text text not null,
  author text,
  ref text,
  bundle text,
  complete_at timestamptz,
  attachments json,
  file_notes json,
  images json,
  turn integer,
  created_at timestamptz not null default clock_timestamp()
);
create index on inputs (task_id);
create index on inputs (ref) where ref is not null;

create table turns (
  conversation_id uuid not null references conversations on delete cascade,
  number integer not null,
  task_id uuid not null references tasks on delete cascade,
  keeps_from integer,
  taken_back boolean not null default false,
  body json not null,
  primary key (conversation_id, number)
);
create index on turns (task_id);

create table calls (
  id uuid primary key,
  task_id uuid not null references tasks on delete cascade,
  conversation_id uuid not null,
  turn integer not null,
  position integer not null,
  request json not null,
  tool text not null,
  subject text not null,
  alone boolean not null,
  claimed_at timestamptz,
  waiting boolean not null default false,
  result json,
  undo text,
  asked_by json,
  approved boolean not null default false,
  foreign key (conversation_id, turn) references turns on delete cascade,
  unique (conversation_id, turn, position)
);
create index on calls (task_id);
create index unfinished_calls on calls (task_id) where result is null;

create table grants (
  chat_id uuid not null references chats on delete cascade,
  person_id uuid not null references people,
  rule text not null,
  primary key (chat_id, person_id, rule)
);

create table background_jobs (
  id uuid primary key,
  chat_id uuid not null references chats on delete cascade,
  conversation_id uuid not null references conversations on delete cascade,
  task_id uuid not null,
  person_id uuid not null references people,
  command text not null,
  state text not null check (state in ('running', 'ended', 'stopped')),
  started_at timestamptz not null default now()
);
create index on background_jobs (chat_id) where state = 'running';
create index on background_jobs (chat_id);
create index on background_jobs (conversation_id);

create table halts (
  id uuid primary key,
  chat_id uuid not null,
  task_id uuid,
  job_ids uuid[] not null
);

create table files (
  id uuid primary key,
  chat_id uuid not null references chats on delete cascade,
  name text not null,
  size_bytes integer not null default 0,
  created_at timestamptz not null default now()
);
create index on files (chat_id);

create table file_chunks (
  file_id uuid not null references files on delete cascade,
  number integer not null,
  bytes bytea not null,
  primary key (file_id, number)
);

create table outbox (
  id integer primary key generated always as identity,
  chat_id uuid not null references chats on delete cascade,
  conversation_id uuid not null references conversations on delete cascade,
  task_id uuid,
  message json not null,
  state text not null default 'pending' check (state in ('pending', 'sent', 'failed')),
  replaces integer,
  ref text,
  first_choice integer,
  last_choice integer,
  parts_sent integer not null default 0,
  attempts integer not null default 0,
  not_before timestamptz,
  cause text,
  created_at timestamptz not null default now()
);
create index pending_deliveries on outbox (chat_id, id) where state = 'pending';
create index on outbox (chat_id);
create index on outbox (conversation_id);

create table tickets (
  chat_id uuid not null references chats on delete cascade,
  name text not null,
  conversation_id uuid not null references conversations on delete cascade,
  task_id uuid,
  outbox_id integer,
  message json not null,
  primary key (chat_id, name)
);
create index on tickets (conversation_id);

create table status_messages (
  task_id uuid primary key references tasks on delete cascade,
  ref text not null
);

create table events (
  conversation_id uuid not null references conversations on delete cascade,
  number integer not null,
  task_id uuid,
  body json not null,
  words text,
  at timestamptz not null default clock_timestamp(),
  primary key (conversation_id, number)
);
create index on events (task_id, number);

-- No foreign keys: what was spent stays on record when a conversation is deleted.
create table usage (
  task_id uuid not null,
  root_id uuid not null,
  conversation_id uuid not null,
  chat_id uuid not null,
  person_id uuid not null,
  route text not null,
  purpose text not null,
  input_tokens integer not null,
  cached_tokens integer not null,
  output_tokens integer not null,
  cost_usd double precision,
  duration_ms integer not null,
  at timestamptz not null default clock_timestamp()
);
create index on usage (task_id);
create index on usage (root_id);
create index on usage (chat_id, at);
create index on usage (at);

create table screens (
  task_id uuid primary key references tasks on delete cascade,
  state text not null,
  url text not null default '',
  frame integer not null default 0,
  image bytea
);

create table leases (
  name text primary key,
  holder uuid not null,
  until timestamptz not null,
  health json not null
);

create table credentials (
  name text primary key,
  value text not null
);

create table receipts (
  key text primary key,
  created_at timestamptz not null default now()
);
`;
