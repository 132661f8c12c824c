import { sql } from 'kysely';
import { Profile, Role } from '../contracts/access.ts';
import { ChatMode } from '../contracts/tasks.ts';
import type { Db } from '../store/database.ts';

export interface Rights {
  /** The least role among everyone who wrote into the task; undefined once one of them is no longer admitted. */
  role: Role | undefined;
  profile: Profile;
  /** In plain chat, no tool may be used. */
  mode: ChatMode;
}

/** A condition on a row of `people`. */
export const IS_ADMITTED = sql<boolean>`(not people.disabled and (
  people.is_owner or people.login is not null
  or exists (select from identities where identities.person_id = people.id and (admitted or linked))
))`;

/** What a task may do at this moment. */
export async function rightsOf(db: Db, task: { id: string; chatId: string }): Promise<Rights> {
  const { rows } = await sql<{ definition: unknown; mode: string; roles: (Role | null)[] }>`
    select profiles.definition, chats.mode, array(
      select case when ${IS_ADMITTED} then role end
      from people where id in (select person_id from inputs where task_id = ${task.id})
    ) as roles
    from chats join profiles on profiles.name = chats.profile
    where chats.id = ${task.chatId}`.execute(db);
  const roles = rows[0]?.roles ?? [];
  return {
    role: roles.includes(null) ? undefined : Role.options.find((role) => roles.includes(role)),
    profile: Profile.parse(rows[0]?.definition),
    mode: ChatMode.parse(rows[0]?.mode),
  };
}

export function hasRole(role: Role | undefined, needed: Role): boolean {
  return role !== undefined && Role.options.indexOf(role) >= Role.options.indexOf(needed);
}

export function profileEnables({ allowedTools, blockedTools }: Profile, toolName: string): boolean {
  return (allowedTools?.includes(toolName) ?? true) && !blockedTools?.includes(toolName);
}

export function mayUse({ role, profile, mode }: Rights, tool: { name: string; needs?: Role }): boolean {
  return mode === 'agent' && hasRole(role, tool.needs ?? 'member') && profileEnables(profile, tool.name);
}
