export const snoozedEvents = `
alter table reminders add column quotes_event boolean not null default false;
`;
