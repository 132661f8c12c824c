import { sql } from 'kysely';
import type { Activity } from '../contracts/tasks.ts';

/** Of a row of `tasks`. */
export const ACTIVITY = sql<Activity>`case
  when tasks.state <> 'open' then tasks.state
  when tasks.pause is not null then 'waiting'
  when exists (select from calls where calls.task_id = tasks.id and result is null and waiting) then 'waiting'
  else 'running'
end`;
