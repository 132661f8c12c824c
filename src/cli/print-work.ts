import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import type { Client } from '../client/client.ts';
import { describeCall, describeRetry } from '../client/wording.ts';
import type { Outgoing, StoredFile } from '../contracts/tasks.ts';
import { inert, oneLine } from './terminal-text.ts';

const NOBODY_THERE = 'Nobody is here to answer. Decide for yourself, and say what you assumed.';

function note(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

/** Into a folder of its own, since the model chose the name. */
async function save(client: Client, file: StoredFile): Promise<string> {
  const path = join(await mkdtemp(join(tmpdir(), 'holdfast-')), basename(file.name));
  await writeFile(path, (await client.fetch('GET /files/:id', { params: { id: file.id } })).body ?? '');
  return path;
}

async function askPerson({ buttons = [] }: Outgoing): Promise<string> {
  if (!process.stdin.isTTY) return NOBODY_THERE;
  for (const [index, { label }] of buttons.entries()) note(`  ${index + 1}. ${label}`);
  using terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  process.stderr.write('> ');
  const typed = (await terminal.question('')).trim();
  return buttons[Number(typed) - 1]?.label ?? (typed || NOBODY_THERE);
}

/** With nobody to agree to more, a paused task is stopped and an approval is denied. */
async function decide(client: Client, conversationId: string, pause: Outgoing): Promise<void> {
  const choice = await askPerson(pause);
  const chosen = pause.buttons?.find(({ label }) => label === choice) ?? pause.buttons?.at(-1);
  if (chosen)
    await client
      .call('POST /conversations/:id/presses', { params: { id: conversationId }, body: { data: chosen.data } })
      .catch((error: unknown) => note(`Could not send the choice: ${error}`));
}

/**
 * Prints answers to standard output and all else to standard error, and returns how the last task ended. The end of
 * a background job opens another task, so this waits for those too.
 */
export async function printWork(client: Client, conversationId: string) {
  const running = { tasks: new Set<string | null>(), jobs: new Map<string, string>() };
  let lastState: 'done' | 'failed' | 'stopped' | undefined;
  let connected = true;
  function onConnection(now: boolean): void {
    if (connected && !now) note('Lost the service. The task is safe; waiting for the service to come back.');
    connected = now;
  }

  for await (const update of client.follow(conversationId, { onConnection })) {
    if (update.type === 'task_opened') running.tasks.add(update.taskId);
    if (update.type === 'job_started') running.jobs.set(update.jobId, update.command);
    if (update.type === 'job_ended') running.jobs.delete(update.jobId);
    if (update.type === 'task_closed') {
      running.tasks.delete(update.taskId);
      lastState = update.state;
      for (const command of running.jobs.values())
        note(`Waiting for the background job ${oneLine(command)}. Ctrl-C stops it.`);
    }
    if (lastState && running.tasks.size + running.jobs.size === 0) return lastState;

    if (update.type === 'retrying') note(describeRetry(update, Date.now()));
    if (update.type === 'call_started') note(`> ${oneLine(describeCall(update))}`);
    if (update.type !== 'message') continue;

    if (update.purpose === 'answer') process.stdout.write(`${inert(update.text)}\n`);
    else if (update.text) note(update.text);
    if (update.file) note(`Saved ${await save(client, update.file)}`);
    if (update.purpose === 'pause' || update.purpose === 'approval') void decide(client, conversationId, update);
    if (update.purpose === 'question') {
      // Not awaited, so that a stop or an answer from elsewhere is still seen.
      askPerson(update)
        .then((text) =>
          client.call('POST /conversations/:id/messages', { params: { id: conversationId }, body: { text } }),
        )
        .catch((error: unknown) => note(`Could not send the reply: ${error}`));
    }
  }
  throw new Error('The event stream ended without being asked to.');
}
