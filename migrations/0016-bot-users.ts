export const botUsers = `
create table bot_users (
  bot text not null references bots on delete cascade,
  external_id text not null,
  primary key (bot, external_id)
);
insert into bot_users select distinct name, json_array_elements_text(users) from bots;
alter table bots drop column users;
`;
