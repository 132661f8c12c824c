import { runCall } from '../agent/calls/run-call.ts';
import { compact } from '../agent/compaction/compact.ts';
import { learn } from '../agent/learning/learn.ts';
import type { AgentParts } from '../agent/parts.ts';
import { filesChangedBy } from '../agent/steps/changed-files.ts';
import { askModel, takeStep } from '../agent/steps/take-step.ts';
import type { Settings } from '../config/settings.ts';
import type { Channel } from '../contracts/channel.ts';
import type { CallOrder, Lesson } from '../contracts/workflows.ts';
import { type CourierParts, drainOutbox } from '../delivery/courier.ts';
import { alarmAttendant } from '../reminders/crowds.ts';
import { failTask, findTask, stopTask } from '../tasks/index.ts';
import { awaitJob } from './await-job.ts';
import { type Attending, activityDefiner } from './define.ts';
import { fetchFiles } from './fetch-files.ts';
import type { Senses } from './perceive.ts';
import { runCheck } from './run-check.ts';

export interface ActivityParts extends AgentParts, Attending {
  channel(name: string): Channel | undefined;
  senses: Senses;
  settings(): Settings;
}

export type Activities = ReturnType<typeof createActivities>;

const BOOKKEEPING = { quietMins: 2, persists: true } as const;

type OfTask = { taskId: string };

export function drainActivity(parts: CourierParts & Pick<AgentParts, 'draining'>) {
  const terms = { quietMins: 60, persists: true, isExclusive: true } as const;
  return activityDefiner(parts)(terms, ({ chatId }: { chatId: string }, { signal }) =>
    drainOutbox(parts, chatId, signal),
  );
}

/** Each of these can run twice, and in two processes at the same time. */
export function createActivities(parts: ActivityParts) {
  const { tasks } = parts;

  const activity = activityDefiner(parts);
  const answerAlarm = alarmAttendant(parts);

  return {
    takeStep: activity({ quietMins: 10 }, ({ taskId }: OfTask, { runId, signal }) =>
      takeStep(parts, taskId, runId, signal),
    ),
    askModel: activity({ quietMins: 10 }, ({ taskId }: OfTask, { runId, signal }) =>
      askModel(parts, taskId, runId, signal),
    ),
    runCall: activity({ quietMins: 10 }, (order: CallOrder, { signal }) => runCall(parts, order, signal)),
    compact: activity({ quietMins: 10 }, ({ taskId }: OfTask, { signal }) => compact(parts, taskId, signal)),
    fetchFiles: activity({ quietMins: 120 }, ({ taskId }: OfTask, { signal }) => fetchFiles(parts, taskId, signal)),
    failTask: activity(BOOKKEEPING, async ({ taskId, cause }: OfTask & { cause: string }, { runId, signal }) => {
      const open = await findTask(tasks, taskId);
      const files = open?.state === 'open' && !open.parentId ? await filesChangedBy(parts, open, signal) : undefined;
      const failedRunId = await tasks.withTask(taskId, (chat, task) => failTask(chat, task, runId, cause, files));
      return { failedRunId: failedRunId ?? null };
    }),
    stopTask: activity(BOOKKEEPING, async ({ taskId }: OfTask) => {
      await tasks.withTask(taskId, (chat, task) => stopTask(chat, task, 'Stopped by an operator.'));
    }),
    drainOutbox: drainActivity(parts),
    attendReminder: activity(BOOKKEEPING, ({ reminderId, atMs }: { reminderId: string; atMs: number }, { signal }) =>
      answerAlarm(reminderId, atMs, signal),
    ),
    runCheck: activity({ quietMins: 10, persists: true }, ({ runId }: { runId: string }, { signal }) =>
      runCheck(parts, runId, AbortSignal.any([signal, parts.draining])),
    ),
    learn: activity({ quietMins: 10 }, (args: { conversationId: string; lesson: Lesson }, attempt) =>
      learn(parts, args, attempt),
    ),
    awaitJob: activity({ quietMins: 10, persists: true }, ({ jobId }: { jobId: string }, { signal }) =>
      awaitJob(parts, jobId, AbortSignal.any([signal, parts.draining])),
    ),
  };
}
