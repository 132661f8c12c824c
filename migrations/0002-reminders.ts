export const reminders = `
alter table people add column time_zone text;

create table reminders (
  id uuid primary key,
  chat_id uuid not null references chats on delete cascade,
  person_id uuid not null references people,
  kind text not null check (kind in ('text', 'task', 'heartbeat')),
  text text not null,
  timing json not null,
  zone text,
  catch_up boolean not null,
  state text not null check (state in ('scheduled', 'paused', 'completed', 'cancelled', 'failed')),
  next_at timestamptz check (next_at is null or state = 'scheduled'),
  revision integer not null default 1,
  generation integer not null default 0,
  made_by_task_id uuid,
  also_for uuid[] not null default '{}',
  created_at timestamptz not null default clock_timestamp()
);
create index on reminders (chat_id);
create index on reminders (next_at) where next_at is not null;
create unique index one_heartbeat on reminders (kind) where kind = 'heartbeat';

create table reminder_runs (
  id uuid primary key,
  reminder_id uuid not null references reminders on delete cascade,
  due_at timestamptz not null,
  late boolean not null default false,
  state text not null,
  task_id uuid references tasks on delete set null,
  may_be_silent boolean not null default false,
  was_rerun boolean not null default false,
  check_at timestamptz,
  outcome text,
  untold_in uuid references conversations on delete set null,
  created_at timestamptz not null default clock_timestamp()
);
create index on reminder_runs (reminder_id, created_at);
create index on reminder_runs (task_id) where task_id is not null;
create index on reminder_runs (check_at) where check_at is not null;
create index on reminder_runs (untold_in) where untold_in is not null;

alter table tasks add column scheduled text check (scheduled in ('shown', 'quiet'));
`;
