import { sql } from 'kysely';
import type { Person } from '../../access/people.ts';
import { maskWithin } from '../../config/secrets.ts';
import type { TaskSummary } from '../../contracts/api/work.ts';
import type { Activity } from '../../contracts/tasks.ts';
import type { Db } from '../../store/database.ts';
import { ACTIVITY } from '../../tasks/activity.ts';
import type { Change } from '../../tasks/change.ts';
import { readTree } from '../../tasks/children/tree.ts';
import { retryTask } from '../../tasks/control/reopen.ts';
import { stopTask } from '../../tasks/control/stop.ts';
import { readEvents } from '../../tasks/events/watch.ts';
import { lockTask, type Task } from '../../tasks/task-rows.ts';
import { SPENDING } from '../../tasks/usage.ts';
import { cursorOf, isBefore, pageFrom } from '../paging.ts';
import type { ApiParts } from '../parts.ts';
import { found } from '../refusal.ts';
import type { Router } from '../router.ts';
import { chatsVisibleTo } from '../visibility.ts';

const NO_TASKS: Record<Activity, number> = { queued: 0, running: 0, waiting: 0, done: 0, failed: 0, stopped: 0 };

const LATEST_OUTPUT_BYTES = 4000;

function visibleTasks(db: Db, person: Person) {
  return chatsVisibleTo(db, person).innerJoin('tasks', 'tasks.chatId', 'chats.id');
}

function summaries(db: Db, person: Person) {
  return visibleTasks(db, person)
    .innerJoin('people', 'people.id', 'tasks.personId')
    .innerJoinLateral(
      (eb) =>
        eb
          .selectFrom('usage')
          .select(SPENDING)
          .where(sql<boolean>`tasks.id = usage.task_id or tasks.id = usage.root_id`)
          .as('spent'),
      (join) => join.onTrue(),
    )
    .selectAll('tasks')
    .selectAll('spent')
    .select(['channel', 'people.name', ACTIVITY.as('activity'), cursorOf('tasks.createdAt')])
    .select(
      sql<string | null>`(select left(text, 300) from inputs where task_id = tasks.id order by id limit 1)`.as(
        'request',
      ),
    );
}

type Row = Awaited<ReturnType<ReturnType<typeof summaries>['executeTakeFirstOrThrow']>>;

export function taskRoutes(route: Router, { tasks, toolbox, temporal, sandbox, mask }: ApiParts): void {
  const { db } = tasks;

  function toSummary(row: Row, viewer: Person): TaskSummary {
    const workflowPath = `/temporal/namespaces/${encodeURIComponent(temporal.namespace)}/workflows/task%2F${row.id}`;
    return {
      ...row,
      person: { id: row.personId, name: row.name },
      request: row.request ?? '/compact',
      cause: row.state === 'failed' || row.state === 'open' ? (row.trouble?.cause ?? null) : null,
      createdAt: row.createdAt.toISOString(),
      closedAt: row.closedAt?.toISOString() ?? null,
      spending: row,
      temporalPath: temporal.uiUrl && viewer.role === 'admin' ? workflowPath : null,
    };
  }

  async function describe(person: Person, id: string): Promise<TaskSummary> {
    return toSummary(found(await summaries(db, person).where('tasks.id', '=', id).executeTakeFirst(), 'task'), person);
  }

  async function act(person: Person, id: string, action: (change: Change, task: Task) => Promise<unknown>) {
    await describe(person, id);
    await tasks.transact(async (change) => action(change, found(await lockTask(change, id), 'task')));
    return describe(person, id);
  }

  route('GET /tasks', async ({ person, query: { activity, before, limit } }) => {
    const rows = await summaries(db, person)
      .where('tasks.parentId', 'is', null)
      .where(isBefore('tasks.createdAt', before))
      .$if(activity !== undefined, (all) => all.where(ACTIVITY, '=', activity ?? 'running'))
      .orderBy('tasks.createdAt', 'desc')
      .limit(limit + 1)
      .execute();
    const counted = await visibleTasks(db, person)
      .where('tasks.parentId', 'is', null)
      .select([ACTIVITY.as('activity'), sql<number>`count(*)::int`.as('count')])
      .groupBy(sql`1`)
      .execute();
    const counts = { ...NO_TASKS, ...Object.fromEntries(counted.map((row) => [row.activity, row.count])) };
    return { ...pageFrom(rows, limit, (row) => toSummary(row, person)), counts };
  });

  route('GET /tasks/:id', ({ person, params }) => describe(person, params.id));
  route('POST /tasks/:id/stop', ({ person, params }) => act(person, params.id, stopTask));
  route('POST /tasks/:id/retry', ({ person, params }) =>
    act(person, params.id, (change, task) => retryTask(change, task)),
  );

  route('GET /tasks/:id/history', async ({ person, params, query }) => {
    const { id: taskId, conversationId } = await describe(person, params.id);
    return readEvents(db, { conversationId, taskId }, query.after);
  });

  route('GET /tasks/:id/tree', async ({ person, params: { id } }) => {
    const { rootId } = found(
      await visibleTasks(db, person).select('rootId').where('tasks.id', '=', id).executeTakeFirst(),
      'task',
    );
    return readTree(db, rootId ?? id);
  });

  route('GET /calls/:id', async ({ person, params }) => {
    const calls = visibleTasks(db, person)
      .innerJoin('calls', 'calls.taskId', 'tasks.id')
      .select(['tool', 'request', 'result', 'tasks.chatId']);
    const { tool, request, result, chatId } = found(
      await calls.where('calls.id', '=', params.id).executeTakeFirst(),
      'call',
    );
    const resolved = toolbox.resolve(request);
    const detail = { tool, result, args: resolved.refusal ? null : maskWithin(Object(resolved.args), mask) };
    if (result) return detail;

    const job = sandbox.workspace(chatId).job(params.id);
    const { head, tail } = await job.output({ headBytes: 0, tailBytes: LATEST_OUTPUT_BYTES });
    return { ...detail, outputSoFar: mask(head + tail) };
  });
}
