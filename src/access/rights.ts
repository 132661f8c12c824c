import { type RawBuilder, sql } from 'kysely';
import { type EffectiveProfile, Role } from '../contracts/access.ts';
import type { ChatMode } from '../contracts/tasks.ts';
import { dbOf, type Store } from '../store/database.ts';
import { may } from './may.ts';
import { LAYERS, profileEnables, profileFrom } from './profiles.ts';

export interface Rights {
  /** The least role among everyone who wrote into the task; undefined once one of them is no longer admitted. */
  role: Role | undefined;
  profileName: string;
  profile: EffectiveProfile;
  /** In plain chat, no tool may be used. */
  mode: ChatMode;
}

/** A condition on a row of `identities` and one of `bots`. */
const IS_LISTED = sql<boolean>`exists (
  select from bot_users where bot = bots.name and bot_users.external_id = identities.external_id offset 0
)`;

/** A condition on a row of `identities` and one of `bots`. A messenger's first bot also lets in whoever is linked. */
export const BOT_LETS_IN = sql<boolean>`(identities.channel = bots.platform and (
  ${IS_LISTED} or (identities.linked and bots.name = bots.platform)
))`;

const HAS_ACCOUNT = sql<boolean>`(people.is_owner or people.login is not null)`;

/** Without the offset, Postgres tests everyone's identities to answer for one person. */
function hasIdentity(condition: RawBuilder<unknown>) {
  return sql<boolean>`exists (select from identities where identities.person_id = people.id and ${condition} offset 0)`;
}

/**
 * A condition on a row of `people` and one of `chats`. In a bot's chat it takes that bot's own allow-list, or a right
 * to the chat that comes from the web app.
 */
export const IS_ADMITTED = sql<boolean>`(not people.disabled and (
  ${HAS_ACCOUNT} or ${hasIdentity(sql`(admitted or linked)`)}
) and (
  chats.address is null
  or not exists (select from bots where bots.name = chats.channel)
  or ${hasIdentity(sql`(select ${BOT_LETS_IN} from bots where bots.name = chats.channel)`)}
  or (${HAS_ACCOUNT} and (people.role = 'admin' or (people.role = 'manager' and chats.is_group) or chats.is_permanent))
))`;

/** As a table: the `id` of everyone who wrote into a task, into the top of its tree, or into the work that it came from. */
export function writersOf(taskId: string) {
  const both = sql`(${taskId}, (select root_id from tasks where id = ${taskId}))`;
  return sql`(
    select unnest(person_id || also_for) as id from tasks where id in ${both}
    union select person_id from inputs where task_id in ${both}
  )`;
}

export async function otherWriters(store: Store, taskId: string, besides: string): Promise<string[]> {
  const { rows } = await sql<{
    id: string;
  }>`select id from ${writersOf(taskId)} as writers where id <> ${besides}`.execute(dbOf(store));
  return rows.map(({ id }) => id);
}

/** What a task may do at this moment. */
export function rightsOf(store: Store, task: { id: string; conversationId: string }): Promise<Rights> {
  return rightsIn(store, task.conversationId, writersOf(task.id));
}

/** The same for work that has no task, and is done for these people. */
export function rightsOfPeople(store: Store, conversationId: string, personIds: string[]): Promise<Rights> {
  return rightsIn(store, conversationId, sql`(select unnest(${personIds}::uuid[]))`);
}

async function rightsIn(store: Store, conversationId: string, people: RawBuilder<unknown>): Promise<Rights> {
  const { layers, mode, delegate, roles } = await dbOf(store)
    .selectFrom('conversations')
    .innerJoin('chats', 'chats.id', 'conversations.chatId')
    .select([LAYERS.as('layers'), 'mode', 'delegate'])
    .select(
      sql<(Role | null)[]>`array(select case when ${IS_ADMITTED} then role end from people where id in ${people})`.as(
        'roles',
      ),
    )
    .where('conversations.id', '=', conversationId)
    .executeTakeFirstOrThrow();
  return {
    role: roles.includes(null) ? undefined : Role.options.find((role) => roles.includes(role)),
    profileName: layers.name,
    profile: profileFrom(layers, delegate),
    mode,
  };
}

export function mayUse({ role, profile, mode }: Rights, tool: { name: string; needs?: Role }): boolean {
  return mode === 'agent' && may({ role }, 'use', tool) && profileEnables(profile, tool.name);
}

/** The policy of the further bot with this id, and whether it lets in everyone who wrote into the task. */
export function furtherBotFor(store: Store, id: string, taskId: string) {
  return dbOf(store)
    .selectFrom('bots')
    .select('policy')
    .select(
      sql<boolean>`(select bool_and(exists (
        select from identities where person_id = writers.id and channel = platform and ${IS_LISTED}
      )) from ${writersOf(taskId)} as writers)`.as('admitsAll'),
    )
    .where(sql`split_part(name, ':', 2)`, '=', id)
    .where('name', 'like', '%:%')
    .executeTakeFirst();
}
