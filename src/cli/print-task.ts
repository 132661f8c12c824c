import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import type { Client } from '../client/client.ts';
import { shorten } from '../client/markdown.ts';
import { describeCall, describeRetry } from '../client/wording.ts';
import type { Outgoing, StoredFile } from '../contracts/tasks.ts';

const NOBODY_THERE = 'Nobody is here to answer. Decide for yourself, and say what you assumed.';

/** Text from a model or a command must not steer the terminal. */
function inert(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '');
}

function note(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

/** Into a folder of its own, since the model chose the name. */
async function save(client: Client, file: StoredFile): Promise<string> {
  const path = join(await mkdtemp(join(tmpdir(), 'holdfast-')), basename(file.name));
  await writeFile(path, (await client.download(file.id)).body ?? '');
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

/** Prints a task's answer to standard output and all else to standard error, and returns how the task ended. */
export async function printTask(client: Client, conversationId: string, taskId: string) {
  let connected = true;
  function onConnection(now: boolean): void {
    if (connected && !now) note('Lost the service. The task is safe; waiting for the service to come back.');
    connected = now;
  }

  for await (const update of client.follow(conversationId, { onConnection })) {
    if (update.taskId !== taskId) continue;
    if (update.type === 'task_closed') return update.state;
    if (update.type === 'retrying') note(describeRetry(update, Date.now()));
    if (update.type === 'call_started') note(`> ${shorten(describeCall(update).replace(/\s+/g, ' '), 120)}`);
    if (update.type !== 'message') continue;

    if (update.purpose === 'answer') process.stdout.write(`${inert(update.text)}\n`);
    else if (update.text) note(update.text);
    if (update.file) note(`Saved ${await save(client, update.file)}`);
    if (update.purpose === 'question') {
      // Not awaited, so that a stop or an answer from elsewhere is still seen.
      askPerson(update)
        .then((text) => client.send(conversationId, { text }))
        .catch((error: unknown) => note(`Could not send the reply: ${error}`));
    }
  }
  throw new Error('The event stream ended without being asked to.');
}
