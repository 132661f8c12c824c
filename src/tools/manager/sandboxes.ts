import { z } from 'zod';
import { auditSandbox } from '../../access/records/index.ts';
import { Problem } from '../../contracts/problem.ts';
import { runningJobsOf, stopBackgroundJobs } from '../../tasks/background-jobs.ts';
import { lockChat } from '../../tasks/chats.ts';
import { liveTasksOf } from '../../tasks/control/stop.ts';
import type { Tool } from '../tool.ts';
import { dry_run, type ManagerParts, managedChats, managerTool, topic } from './desk.ts';

const MAX_LISTED = 100;

export function sandboxTools(parts: ManagerParts): Tool[] {
  // A sandbox is made when a command first needs it, so to destroy one and to recreate it are the same.
  const emptier = (verb: string) =>
    managerTool(parts, {
      name: `topic_sandbox_${verb}`,
      description:
        "Kill a topic's background jobs and delete its workspace's files. Its next command gets a new sandbox. This cannot be rolled back.",
      effect: 'once',
      asks: true,
      input: z.object({ topic, dry_run }),
      async run({ topic, dry_run }, desk) {
        const { id, label } = await desk.chat(topic);
        const { tasks, call } = desk.context;
        const isBusy = (await liveTasksOf(desk.db, id)).some((task) => task.id !== call.taskId);
        if (isBusy) throw new Problem(`A task is at work in ${label}. It has to end or be stopped first.`);
        if (dry_run) return `A dry run: nothing was changed. It would empty the workspace of ${label}.`;

        await tasks.transact(async (change) => {
          await lockChat(change, id);
          await stopBackgroundJobs(change, id);
          await auditSandbox(change.db, desk.actor, id);
        });
        await parts.sandbox.workspace(id).recreate();
        return `The workspace of ${label} is empty.`;
      },
    });

  const lister = managerTool(parts, {
    name: 'topic_sandbox_list',
    description: 'List the sandboxes that commands have run in, latest first, with what runs in them now.',
    effect: 'read',
    input: z.object({}),
    async run(_, { db, actor }) {
      const chats = await managedChats(db, actor)
        .innerJoinLateral(
          (eb) =>
            eb
              .selectFrom('conversations')
              .innerJoin('calls', 'calls.conversationId', 'conversations.id')
              .select((calls) => calls.fn.max('claimedAt').as('usedAt'))
              .whereRef('conversations.chatId', '=', 'chats.id')
              .where('tool', 'in', ['execute_command', 'write_file'])
              .as('used'),
          (join) => join.on('usedAt', 'is not', null),
        )
        .select('usedAt')
        .orderBy('usedAt', 'desc')
        .limit(MAX_LISTED)
        .execute();
      const lines = chats.map(async ({ id, label, usedAt }) => {
        const jobs = (await runningJobsOf(db, id)).map(({ command }) => command.slice(0, 200));
        return JSON.stringify({ id, name: label, usedAt, tasks: (await liveTasksOf(db, id)).length, jobs });
      });
      return (await Promise.all(lines)).join('\n') || 'There is none yet.';
    },
  });
  return [lister, emptier('destroy'), emptier('recreate')];
}
