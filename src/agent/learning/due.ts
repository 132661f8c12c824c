import { sql } from 'kysely';
import type { AgentSettings } from '../../config/sections/agent.ts';
import type { MemorySettings } from '../../config/sections/memory.ts';
import { LESSONS, type Lesson } from '../../contracts/workflows.ts';
import { unreadBy } from '../../knowledge/memory/readings.ts';
import type { Db } from '../../store/database.ts';
import type { Workflows } from '../../temporal/workflows.ts';
import { isOverCaps } from '../hooks/spending-caps.ts';

/** So that turning a lesson on does not pay for all of history. It outlasts a day's cap. */
const MAX_AGE_HOURS = 48;

type Settings = AgentSettings & MemorySettings;

function isOn(lesson: Lesson, settings: Settings): boolean {
  return {
    extraction: settings.MEMORY_EXTRACTION || settings.WIKI_MEMORY_WRITER_ENABLED,
    reflection: settings.MEMORY_REFLECTION,
    consolidation: settings.MEMORY_CONSOLIDATION,
  }[lesson];
}

/**
 * The conversations that have ended, by silence or by a fresh one, and that a lesson is still to read. Each comes
 * with its last task, which is charged, and is left out while that is over a spending cap.
 */
export async function dueFor(db: Db, lesson: Lesson, settings: Settings, onlyId?: string) {
  if (!isOn(lesson, settings)) return [];
  const ended = await unreadBy(db, lesson)
    .where('updatedAt', '>', sql<Date>`now() - make_interval(hours => ${MAX_AGE_HOURS})`)
    .where(
      sql<boolean>`(chats.conversation_id <> conversations.id
        or updated_at < now() - make_interval(secs => ${settings.MEMORY_IDLE_SECS}))`,
    )
    .$if(onlyId !== undefined, (all) => all.where('conversations.id', '=', onlyId ?? ''))
    .execute();

  const due = [];
  for (const conversation of ended) {
    const tasks = db.selectFrom('tasks').selectAll().where('conversationId', '=', conversation.id);
    const task = await tasks.orderBy('createdAt', 'desc').limit(1).executeTakeFirst();
    if (task && !(await isOverCaps(db, task, settings))) due.push({ conversation, task });
  }
  return due;
}

export async function startDueLearning(db: Db, workflows: Workflows, settings: Settings): Promise<void> {
  const conversationIds = new Set<string>();
  for (const lesson of LESSONS) {
    for (const { conversation } of await dueFor(db, lesson, settings)) conversationIds.add(conversation.id);
  }
  for (const id of conversationIds) await workflows.learnFrom(id);
}
