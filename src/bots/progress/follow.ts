// Shows a channel's tasks as they run: typing, and the status message.

import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { advance, freshProgress, isWaiting } from '../../client/progress.ts';
import type { Channel } from '../../contracts/channel.ts';
import type { Delta } from '../../contracts/events.ts';
import type { Logger } from '../../contracts/logger.ts';
import type { Announcements, Heard } from '../../store/announcements.ts';
import type { Db } from '../../store/database.ts';
import { isFirstTime } from '../../store/receipts.ts';
import { msToNextBeat } from '../../system/beat.ts';
import { findTask, type Tasks, Watch } from '../../tasks/index.ts';
import { progressNotes } from './notes.ts';
import { type BookTurn, clockTurns, statusMessage } from './status-message.ts';

const TICK_MS = 300;
const TYPING_INTERVAL_MS = 4000;
/** By then the status has caught up with the task's last news, and only its clock and the typing are left to renew. */
const SETTLED_MS = 4000;
/** Typing promises a reply within moments. After this long with no news, the status message alone says that work goes on. */
const TYPING_MS = 20_000;
const RETRY_MS = 1000;

interface FollowParts {
  db: Db;
  tasks: Pick<Tasks, 'soFar'>;
  announcements: Announcements;
  channel: Channel;
  log: Logger;
}

type Followed = Awaited<ReturnType<typeof tasksToShow>>[number];

const isStir = (heard: Heard) => heard.topic === 'events' || heard.topic === 'deleted';

/** Whether the task's chat shows that it waits, and nothing has happened since. */
const RESTS = sql<boolean>`exists (
  select from receipts where kind = 'wait shown'
  and key = tasks.id || '/' || (select max(number) from events where task_id = tasks.id)
)`;

/** Open tasks, and closed ones whose status message a crash left unfinished. Of one conversation, only its open task. */
function tasksToShow(db: Db, channel: string, conversationId?: string) {
  const open = db
    .selectFrom('tasks')
    .select('id')
    .where('state', '=', sql.lit('open'))
    .where('parentId', 'is', null)
    .where('isQuiet', '=', false);
  // As an array they are looked up by key. Joined, they have Postgres read every task that there ever was.
  const ids = conversationId
    ? open.where('conversationId', '=', conversationId)
    : open.unionAll(db.selectFrom('statusMessages').select('taskId as id'));
  return db
    .selectFrom('tasks')
    .innerJoin('chats', 'chats.id', 'tasks.chatId')
    .leftJoin('statusMessages', 'statusMessages.taskId', 'tasks.id')
    .select(['tasks.id', 'tasks.conversationId', 'kind', 'address', 'isGroup', 'ref', RESTS.as('rests')])
    .where('channel', '=', channel)
    .where(sql<boolean>`tasks.id = any(array${ids})`)
    .$narrowType<{ address: string }>()
    .execute();
}

/** `written` is what the model had replied before anyone followed the task. */
async function follow(
  { db, announcements, channel }: FollowParts,
  task: Followed,
  written: Delta[],
  bookTurn: BookTurn,
  signal: AbortSignal,
): Promise<void> {
  const status = channel.edit ? statusMessage(db, channel, task, bookTurn) : progressNotes(db, channel, task);
  let typedAtMs = 0;
  let changedAtMs = Date.now();

  // Reading once a tick, rather than at each event, keeps fast tasks from paying for their audience.
  using watch = new Watch(db, announcements, { conversationId: task.conversationId, taskId: task.id }, 0, written);
  let progress = freshProgress(Date.now());
  const pause = (ms: number) => sleep(ms, undefined, { signal });
  const news = () => watch.news().then(() => pause(TICK_MS));
  await pause(TICK_MS);
  for (;;) {
    const lookedAtMs = Date.now();
    const expectsEvents = watch.behind;
    const before = progress;
    do progress = (await watch.take()).reduce(advance, progress);
    while (watch.behind);
    if (expectsEvents && progress === before && !(await findTask(db, task.id))) {
      progress = { ...progress, state: 'stopped', closedAtMs: Date.now() };
    }
    if (progress !== before) changedAtMs = lookedAtMs;

    if (progress.closedAtMs !== undefined) return status.finish(progress, signal);
    // A scheduled task may turn out to have nothing to say.
    const isAtWork = task.kind !== 'scheduled' && !isWaiting(progress) && !progress.retrying;
    const types = isAtWork && (!channel.edit || lookedAtMs - changedAtMs < TYPING_MS);
    if (types && lookedAtMs - typedAtMs >= TYPING_INTERVAL_MS - TICK_MS / 2) {
      typedAtMs = lookedAtMs;
      await channel.preview?.(task.address);
    }
    await status.update(progress, Date.now());

    const dueInMs = types ? typedAtMs + TYPING_INTERVAL_MS - Date.now() : msToNextBeat(TYPING_INTERVAL_MS);
    if (isWaiting(progress) && status.showsWaiting()) {
      await isFirstTime(db, 'wait shown', `${task.id}/${watch.last}`);
      await news();
    } else if (lookedAtMs - changedAtMs < SETTLED_MS) await pause(TICK_MS);
    else await Promise.race([pause(Math.max(0, dueInMs)), news()]);
  }
}

/** Runs until `signal` aborts. */
export function followTasks(parts: FollowParts, signal: AbortSignal): void {
  const { db, announcements, channel, log } = parts;
  const followed = new Set<string>();
  const bookTurn = clockTurns();
  /** By conversation, the tasks that are not followed until something happens there. A start costs them no edit. */
  const resting = new Map<string, Followed>();
  let willLook = false;

  function lookSoon(delayMs = 0): void {
    if (willLook) return;
    willLook = true;
    setTimeout(() => {
      willLook = false;
      if (!signal.aborted) lookEverywhere().catch(tryAgain);
    }, delayMs).unref();
  }

  function tryAgain(error: unknown): void {
    if (signal.aborted) return;
    log.warn({ err: error }, 'Could not show progress');
    lookSoon(RETRY_MS);
  }

  async function lookEverywhere(): Promise<void> {
    const stirredMeanwhile = new Set<string>();
    const looking = new AbortController();
    announcements.subscribe((heard) => isStir(heard) && stirredMeanwhile.add(heard.conversationId), looking.signal);
    const found = await tasksToShow(db, channel.name).finally(() => looking.abort());

    const ids = new Set(found.map(({ id }) => id));
    for (const closedUnheard of resting.values().filter(({ id }) => !ids.has(id))) takeUp(closedUnheard);
    for (const task of found.filter(({ id }) => !followed.has(id))) {
      if (task.rests && !stirredMeanwhile.has(task.conversationId)) resting.set(task.conversationId, task);
      else takeUp(task);
    }
  }

  async function lookIn(conversationId: string): Promise<void> {
    for (const task of await tasksToShow(db, channel.name, conversationId)) takeUp(task);
  }

  function takeUp(task: Followed): void {
    const { id, conversationId } = task;
    if (followed.has(id)) return;
    followed.add(id);
    if (resting.get(conversationId)?.id === id) resting.delete(conversationId);
    parts.tasks.soFar
      .replyIn(db, conversationId)
      .then((written) => follow(parts, task, written, bookTurn, signal))
      .finally(() => followed.delete(id))
      // The task may have been reopened while its record was being written.
      .then(() => lookIn(conversationId))
      .catch(tryAgain);
  }

  announcements.subscribe((heard) => {
    if (heard.topic === 'connected') lookSoon();
    const stirred = isStir(heard) && resting.get(heard.conversationId);
    if (stirred) takeUp(stirred);
    if (heard.topic === 'events' && heard.opened) lookIn(heard.conversationId).catch(tryAgain);
  }, signal);
  lookSoon();
}
