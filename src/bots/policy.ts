// Puts what the settings say of the bots into Postgres: who is let in, and what their chats may do.
import { sql } from 'kysely';
import { giveIdentity, takeBackIdentity } from '../access/linking.ts';
import { HOLDFAST } from '../access/may.ts';
import { applyAllowList } from '../access/people.ts';
import { unknownTools } from '../access/tool-names.ts';
import type { Settings } from '../config/settings.ts';
import type { BotPolicy, Gate, Role } from '../contracts/access.ts';
import type { Logger } from '../contracts/logger.ts';
import { Problem } from '../contracts/problem.ts';
import type { Agents } from '../knowledge/agents.ts';
import { type Db, dbOf, json } from '../store/database.ts';
import { entitle, moveChat, noteChat, stopWorkOfTheUnadmitted, type Tasks } from '../tasks/index.ts';
import { type BotSpec, platformOf } from './bot.ts';
import { followOwnerSetting } from './owner.ts';

const OFF_IN_DIRECT_CHATS = ['ssh', 'jira', 'mattermost'];

/** A misspelt name would leave open what was meant to be blocked, so it is an error. */
export function directGate(
  { DM_ALLOWED_TOOLS: allowed, DM_BLOCKED_TOOLS: blocked }: Settings,
  toolNames: string[],
): Gate {
  const unknown = unknownTools(blocked, toolNames);
  if (unknown.length > 0)
    throw new Problem(`DM_BLOCKED_TOOLS names no tool of Holdfast's: ${unknown.join(', ')}.`, {
      field: 'DM_BLOCKED_TOOLS',
    });
  return allowed.length > 0 ? { allow: allowed, block: blocked } : { block: [...OFF_IN_DIRECT_CHATS, ...blocked] };
}

/** The bot's own settings come first, then its persona's. */
export async function policyOf(
  { persona, model, tools, home }: BotSpec,
  direct: Gate,
  agents: Agents,
): Promise<BotPolicy> {
  const agent = persona ? await agents.find(persona) : undefined;
  return {
    persona: agent?.persona,
    personaName: agent?.name,
    model: model ?? agent?.model,
    tools: tools ?? agent?.tools,
    direct,
    home,
  };
}

export async function admit(tasks: Tasks, specs: BotSpec[], log: Logger): Promise<void> {
  for (const [platform, bots] of Map.groupBy(specs, ({ name }) => platformOf(name))) {
    const ownerId = await lifeOwner(dbOf(tasks), undefined);
    await tasks.transact(HOLDFAST, (change) => followOwnerSetting(change, platform, bots, ownerId));

    const managers = bots.flatMap((bot) => bot.managers ?? []);
    const roleOf = (id: string): [string, Role] => [id, managers.includes(id) ? 'manager' : 'member'];
    const anyoneIsIn = await applyAllowList(
      dbOf(tasks),
      platform,
      new Map(bots.flatMap(({ users }) => users.map(roleOf))),
    );

    for (const { name, users, usersSetting } of bots) {
      if (users.length > 0 || (name === platform && anyoneIsIn && bots.length === 1)) continue;
      log.warn(
        `${usersSetting} is empty, so the bot admits nobody. Write to it to learn your id and add that, or link your account in the web app.`,
      );
    }
  }
  // With no bot at all, as when a token is unset for a while, nobody's work is given up.
  if (specs.length === 0) return;
  await tasks.transact(HOLDFAST, async (change) => {
    // A bot that is gone keeps its limits, which still hold in its chats, but lets nobody in.
    const db = dbOf(change);
    for (const { name } of await db.selectFrom('bots').select('name').orderBy('name').forNoKeyUpdate().execute())
      await storeUsers(db, name, specs.find((spec) => spec.name === name)?.users ?? []);
  });
  await tasks.transact(HOLDFAST, stopWorkOfTheUnadmitted);
}

/** The bot's row must be locked. */
async function storeUsers(db: Db, bot: string, users: string[]): Promise<void> {
  await sql`
    with listed as (select unnest(${users}::text[]) as id), unlisted as (
      delete from bot_users where bot = ${bot} and external_id not in (select id from listed)
    )
    insert into bot_users select ${bot}, id from listed on conflict do nothing`.execute(db);
}

export async function lifeOwner(db: Db, login: string | undefined): Promise<string> {
  const people = db.selectFrom('people').select('id');
  const owner = await (login
    ? people.where('login', '=', login.toLowerCase())
    : people.where('isOwner', '=', true)
  ).executeTakeFirst();
  if (!owner) throw new Problem(`LIFE_OWNER_WEB_LOGIN names no account: ${login}.`, { field: 'LIFE_OWNER_WEB_LOGIN' });
  return owner.id;
}

export function storePolicy(tasks: Tasks, { name, users, life }: BotSpec, policy: BotPolicy): Promise<void> {
  return tasks.transact(HOLDFAST, async (change) => {
    const db = dbOf(change);
    const row = { platform: platformOf(name), policy: json(policy) };
    await db
      .insertInto('bots')
      .values({ name, ...row })
      .onConflict((conflict) => conflict.column('name').doUpdateSet(row))
      .execute();
    await storeUsers(db, name, users);

    const [address] = users;
    if (!life || !address) return;
    const personId = await lifeOwner(db, life.login);
    const before = await db
      .selectFrom('chats')
      .select('address')
      .where('channel', '=', name)
      .where('isPermanent', '=', true)
      .executeTakeFirst();
    // The earlier id may have been a typing error, and must not keep the account's rights.
    if (before?.address && before.address !== address) {
      await takeBackIdentity(db, { channel: row.platform, externalId: before.address });
      await moveChat(change, name, before.address, address);
    }
    await giveIdentity(db, { channel: row.platform, externalId: address }, personId);
    const chat = await change.lockAt({ channel: name, address, personId });
    await noteChat(chat, { personId, isPermanent: true });
    await entitle(chat, chat.conversationId, 'Life');
  });
}
