// Following a task to its end with no interactive screen. Both functions return the exit code.

import type { Client } from '../../client/client.ts';
import type { Update } from '../../contracts/events.ts';
import { oneLine } from '../../text/markdown.ts';
import { inertJson } from '../terminal-text.ts';
import { askingIn, unsettledApprovals } from './asking.ts';
import type { ViewOptions } from './options.ts';
import { note, printerFor, unfenced } from './print-work.ts';
import { markRead, reachesTaskStart, readBack, shortId } from './sessions.ts';

const EXIT_CODES = { done: 0, failed: 1, stopped: 130 };

export const LOST = 'Lost the service. The task is safe; waiting for the service to come back.';

export const howToAttach = (id: string) => `The task goes on. Pick it up with: holdfast attach ${shortId(id)}`;

interface Following {
  after: number;
  /** The task that must have closed before this is over. */
  taskId: string;
  onUpdate?(update: Update): void;
}

/** The end of a background job opens another task, so this waits for those too. */
async function follow(client: Client, id: string, { after, taskId, onUpdate }: Following, options: ViewOptions) {
  const print = printerFor(client, id, options);
  const running = { tasks: new Set<string | null>([taskId]), jobs: new Map<string, string>() };
  let code = 0;
  let connected = true;
  function onConnection(now: boolean): void {
    if (connected && !now) note(LOST);
    connected = now;
  }

  for await (const update of client.follow(id, { after, onConnection })) {
    await print(update);
    onUpdate?.(update);
    if (update.type === 'task_opened') running.tasks.add(update.taskId);
    if (update.type === 'job_started') running.jobs.set(update.jobId, update.command);
    if (update.type === 'job_ended') running.jobs.delete(update.jobId);
    if (update.type === 'task_closed') {
      running.tasks.delete(update.taskId);
      code = EXIT_CODES[update.state];
      for (const command of running.jobs.values()) note(`Waiting for the background job ${oneLine(command)}.`);
    }
    if (running.tasks.size + running.jobs.size === 0) break;
  }
  await markRead(client, id);
  return code;
}

function leaveOn(signals: NodeJS.Signals[], id: string): void {
  for (const signal of signals) {
    process.on(signal, () => {
      note(howToAttach(id));
      process.exit(EXIT_CODES.stopped);
    });
  }
}

export async function handOver(client: Client, id: string, text: string, options: ViewOptions & { detach?: boolean }) {
  const params = { id };
  const [last] = await client.call('GET /conversations/:id/history', { params, query: { limit: 1 } });
  const sending = client.call('POST /conversations/:id/messages', { params, body: { text, from: 'terminal' } });

  let isInterrupted = false;
  // A second Ctrl-C finds no listener, and ends the process.
  process.once('SIGINT', () => {
    isInterrupted = true;
    sending
      .then(() => client.call('POST /conversations/:id/stop', { params }))
      .catch(() => {
        note(`The service did not take the stop. ${howToAttach(id)}`);
        process.exit(EXIT_CODES.stopped);
      });
  });
  leaveOn(['SIGHUP', 'SIGTERM'], id);

  const { taskId, outcome } = await sending;
  if (options.detach) {
    console.log(options.json ? inertJson({ conversationId: id, taskId }) : id);
    note(howToAttach(id));
    return 0;
  }
  const after = last?.number ?? 0;
  const onUpdate = askingIn(client, id);
  // The task that the message has joined may be waiting for an approval from before it.
  const events = outcome === 'joined' ? await readBack(client, id, reachesTaskStart) : [];
  for (const ask of unsettledApprovals(events).filter(({ number }) => number <= after)) {
    note(unfenced(ask));
    onUpdate(ask);
  }
  const code = await follow(client, id, { after, taskId, onUpdate }, options);
  return isInterrupted ? EXIT_CODES.stopped : code;
}

/** Prints a conversation's latest task from its start. It only looks on: it decides nothing, and stops nothing. */
export async function watch(client: Client, id: string, options: ViewOptions): Promise<number> {
  const events = await readBack(client, id, reachesTaskStart);
  const opened = events.findLast(({ type }) => type === 'task_opened');
  if (!opened?.taskId) return 0;
  leaveOn(['SIGINT', 'SIGHUP', 'SIGTERM'], id);
  return follow(client, id, { after: opened.number - 1, taskId: opened.taskId }, options);
}
