import { HOLDFAST } from '../access/may.ts';
import type { Logger } from '../contracts/logger.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Workflows } from '../temporal/workflows.ts';
import type { Nudge } from './change.ts';
import { askAfterLongDowntime } from './control/downtime.ts';
import { carryOutHalt } from './control/halts.ts';
import { stopTask } from './control/stop.ts';
import { flushAllCalls, flushCalls } from './flushes.ts';
import { watchJobs } from './job-watch.ts';
import { originOf } from './origin.ts';
import { hasUnsent, openAmong, owedNudges, sleepingTaskIds, startSweeper, tasksAtWork } from './sweeper.ts';
import type { Tasks } from './tasks.ts';

const SLEEPERS_SAMPLED = 50;
/** Allows for the lag of Temporal's list, and for another machine's clock. */
const LISTING_OVERLAP_MS = 120_000;

/** Makes Temporal's schedules agree with the reminders. */
export interface Alarms {
  schedule(reminderId: string): Promise<void>;
  remind(reminderId: string): Promise<void>;
  sweep(isFirst: boolean, send: (nudges: Nudge[]) => Promise<void>): Promise<void>;
}

interface NudgerParts {
  tasks: Tasks;
  alarms: Alarms;
  workflows: Workflows;
  sandbox: Sandbox;
  log: Logger;
  /** Only a worker is sure to see the jobs. */
  isWorker: boolean;
}

/** Carries out what changes owe the world outside Postgres, at once and by sweeps. */
export async function startNudger({ tasks, alarms, workflows, sandbox, log, isWorker }: NudgerParts) {
  const underWay = new Set<Promise<void>>();
  const attendances = new Set<{ taskId: string }>();
  let terminationsKnownUntil = new Date(0);

  async function sendInOrder(nudges: Nudge[]): Promise<void> {
    // Nothing is to wait for the disk.
    for (const nudge of nudges.toSorted((a, b) => Number(a.kind === 'flush') - Number(b.kind === 'flush'))) {
      await carryOut(nudge).catch((error: unknown) => {
        log.warn({ err: error, nudge }, 'A nudge failed; the sweeper will repeat it');
        hurry();
      });
    }
  }

  async function carryOut({ kind, id }: Nudge): Promise<void> {
    switch (kind) {
      case 'wake':
        return wake(id);
      case 'expect-working':
        return (await workflows.inspectTask(id)) === 'working' ? undefined : wake(id);
      case 'expect-waiting':
        return (await workflows.inspectTask(id)) === 'gone' ? wake(id) : undefined;
      case 'rerun':
        return rerun(id, { replace: true });
      case 'deliver':
        return workflows.wakeDelivery(id);
      case 'expect-delivered':
        return (await hasUnsent(tasks, id)) ? workflows.wakeDelivery(id) : undefined;
      case 'watch-job':
        return jobs?.watch(id);
      case 'halt':
        return carryOutHalt(tasks, workflows, sandbox, id);
      case 'flush':
        return flushCalls(tasks, sandbox, id);
      case 'schedule':
        return alarms.schedule(id);
      case 'remind':
        return alarms.remind(id);
    }
  }

  /** An ended workflow is right if its task has closed. Otherwise an operator ended it, or the task was reopened. */
  async function wake(taskId: string): Promise<void> {
    const origin = await originOf(tasks, taskId);
    if (!origin) return;
    const outcome = await workflows.wakeTask(taskId, origin);
    if (outcome === 'woken') return;

    const needsRun = await tasks.withTask(taskId, async (chat, task) => {
      if (task.state === 'open' && outcome === 'terminated') await stopTask(chat, task, 'Stopped by an operator.');
      return task.state === 'open' && outcome === 'ended';
    });
    if (needsRun) await rerun(taskId, { replace: false });
  }

  async function rerun(taskId: string, options: { replace: boolean }): Promise<void> {
    const origin = await originOf(tasks, taskId);
    if (origin) await workflows.rerunTask(taskId, origin, options);
  }

  /**
   * Asking Temporal about every sleeping task at each sweep would make waiting dear. It seldom loses a workflow, and
   * then mostly all of them, so a sample says whether to look at all.
   */
  async function lookAfterSleepers(stopping: AbortSignal): Promise<void> {
    const sample = await sleepingTaskIds(tasks, SLEEPERS_SAMPLED);
    const states = await Promise.all(sample.map(workflows.inspectTask));
    if (states.includes('gone')) await expectWorkflows(await sleepingTaskIds(tasks), stopping);
  }

  /** A terminated workflow runs no more code, so it cannot stop its task as a cancelled one does. */
  async function lookForTerminations(stopping: AbortSignal): Promise<void> {
    const askedAtMs = Date.now();
    const ids = await workflows.terminatedTasks(terminationsKnownUntil);
    await expectWorkflows(await openAmong(tasks, ids), stopping);
    terminationsKnownUntil = new Date(askedAtMs - LISTING_OVERLAP_MS);
  }

  async function expectWorkflows(taskIds: string[], stopping: AbortSignal): Promise<void> {
    for (const id of taskIds) {
      if (!stopping.aborted) await sendInOrder([{ kind: 'expect-waiting', id }]);
    }
  }

  // Before any work. The first sweep sends whatever this owes.
  await tasks.transact(HOLDFAST, askAfterLongDowntime);
  await flushAllCalls(tasks, sandbox);
  const jobs = isWorker ? watchJobs({ tasks, workflows, sandbox, log }) : undefined;
  const sweeper = startSweeper(async (isFirst) => {
    // A machine that was suspended has no start to notice it at.
    await tasks.transact(HOLDFAST, askAfterLongDowntime);
    const owed = await owedNudges(tasks, isFirst);
    const attended = new Set(attendances.values().map(({ taskId }) => taskId));
    await sendInOrder(owed.filter(({ kind, id }) => kind !== 'expect-working' || !attended.has(id)));
    await alarms.sweep(isFirst, sendInOrder);
  }, log);
  const sweepers = [
    sweeper,
    // Apart, so that starting thousands anew holds up no delivery, reminder or stop.
    startSweeper((_, stopping) => lookAfterSleepers(stopping), log),
    startSweeper((_, stopping) => lookForTerminations(stopping), log),
  ];

  function hurry(): void {
    for (const each of sweepers) each.hurry();
  }

  async function releaseWork(): Promise<void> {
    const working = await tasksAtWork(tasks);
    // Where this fails, Temporal notices by itself when it misses a heartbeat.
    await Promise.allSettled(working.map(({ id }) => workflows.releaseTask(id)));
  }

  function track(work: Promise<void>): void {
    const tracked = work.finally(() => underWay.delete(tracked));
    underWay.add(tracked);
  }

  return {
    follow: (nudges: Nudge[]) => track(sendInOrder(nudges)),
    /** For the only worker, when Temporal has been down. An attempt that is still alive here is joined by the next. */
    recover(): void {
      attendances.clear();
      hurry();
      track(releaseWork().catch((err: unknown) => log.warn({ err }, 'Could not hand work back to Temporal')));
    },
    /**
     * While an activity of the task runs here, its heartbeats ask Temporal what a sweep would. `leave` is told whether
     * Temporal had lost track of it.
     */
    attend(taskId: string) {
      const attendance = { taskId };
      attendances.add(attendance);
      return {
        leave(isLost: boolean): void {
          attendances.delete(attendance);
          if (isLost) hurry();
        },
      };
    },
    /** For the only worker there is, before it takes any work: what is still under way died with the one before. */
    releaseWork,
    async close(): Promise<void> {
      await Promise.all(sweepers.map((each) => each.stop()));
      await Promise.all(underWay);
      await jobs?.close();
    },
  };
}
