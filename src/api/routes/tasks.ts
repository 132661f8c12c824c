import { TaskRef } from '../../contracts/api.ts';
import { lockTask } from '../../tasks/chats.ts';
import { retryTask } from '../../tasks/failure.ts';
import { stopTask } from '../../tasks/stop.ts';
import type { Tasks } from '../../tasks/tasks.ts';
import { type App, ById } from '../app.ts';
import { found } from '../refusal.ts';

export function taskRoutes(app: App, tasks: Tasks): void {
  const schema = { params: ById, response: { 200: TaskRef } };

  app.post('/tasks/:id/stop', { schema: { ...schema, summary: 'Stop a task and its jobs' } }, ({ params }) =>
    tasks.transact(async (change) => {
      const task = found(await lockTask(change, params.id), 'task');
      return (await stopTask(change, task)) ? { ...task, state: 'stopped' as const } : task;
    }),
  );

  app.post('/tasks/:id/retry', { schema: { ...schema, summary: 'Let a failed task go on' } }, ({ params }) =>
    tasks.transact(async (change) => retryTask(change, found(await lockTask(change, params.id), 'task'))),
  );
}
