import { z } from 'zod';
import { Todo } from '../contracts/tasks.ts';
import { json } from '../store/tables.ts';
import { defineTool } from './tool.ts';

export const writeTodos = defineTool({
  name: 'write_todos',
  description: 'Replace your checklist for a task of several steps. The user watches it. Keep it up to date.',
  effect: 'idempotent',
  alone: true,
  input: z.object({ todos: z.array(Todo).max(50) }),
  async run({ todos }, { call }) {
    return async (change) => {
      await change.db
        .updateTable('tasks')
        .set({ todos: json(todos) })
        .where('id', '=', call.taskId)
        .execute();
      change.emit(call, { type: 'todos', todos });
      return `Noted. ${todos.filter(({ status }) => status === 'completed').length} of ${todos.length} done.`;
    };
  },
});
