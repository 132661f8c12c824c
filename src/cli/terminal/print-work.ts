// How work is printed where there is no screen to draw on: answers to standard output, all else to standard error.

import { styleText } from 'node:util';
import type { Client } from '../../client/client.ts';
import { advance, freshProgress } from '../../client/progress.ts';
import type { Update } from '../../contracts/events.ts';
import { describeDeeds } from '../../text/deeds.ts';
import { oneLine } from '../../text/markdown.ts';
import { ACTIVITY_SIGNS, checklist, describeCall, describeRetry, signed } from '../../text/wording.ts';
import { inert, inertJson } from '../terminal-text.ts';
import { saveFile } from './files.ts';
import type { ViewOptions } from './options.ts';

type Printer = (update: Update) => void | Promise<void>;

export function note(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

/** A message's text, with what is to be approved indented rather than fenced. */
export function unfenced({ sign, text, details }: Extract<Update, { type: 'message' }>): string {
  if (!details) return signed({ sign, text });
  return [signed({ sign, text: details.question }), details.call.replace(/^/gm, '    '), details.always].join('\n\n');
}

const dimmed = (text: string) => styleText('dim', text, { stream: process.stderr });

/** Prints a text that grows. What is printed cannot be taken back, so one that starts over does so on a new line. */
function growingText(write: (text: string) => void) {
  let printed = '';
  function end(): void {
    if (printed) write('\n');
    printed = '';
  }
  function show(whole: string): void {
    const text = inert(whole).trim();
    if (printed.startsWith(text)) return;
    if (!text.startsWith(printed)) end();
    write(text.slice(printed.length));
    printed = text;
  }
  return { show, end };
}

function describeProgress(update: Update, labelOf: (childId: string) => string | undefined): string | undefined {
  if (update.type === 'call_started' && update.look.shownAs !== 'todos' && update.look.shownAs !== 'message')
    return `> ${oneLine(describeCall(update))}`;
  if (update.type === 'task_closed') return describeDeeds(update.deeds).join('\n');
  if (update.type === 'intake_delta') return update.latest;
  if (update.type === 'todos') return checklist(update.todos);
  if (update.type === 'child_changed' && ['done', 'failed', 'stopped'].includes(update.activity)) {
    return `${ACTIVITY_SIGNS[update.activity]} ${oneLine(labelOf(update.childId) ?? 'A sub-agent')}`;
  }
  return undefined;
}

function textPrinter(
  client: Client,
  { stream = true, showReasoning = stream && process.stderr.isTTY }: ViewOptions,
): Printer {
  // Only the end of a reply shows whether it is the answer, so a pipe gets none of it before then.
  const streamsReply = stream && process.stdout.isTTY;
  const reply = growingText((text) => process.stdout.write(text));
  const reasoning = growingText((text) => process.stderr.write(dimmed(text)));
  let progress = freshProgress(Date.now());
  /** The turn's reasoning has been ended by its reply. */
  let hasReasoned = false;

  function say(text: string | undefined, style = (line: string) => line): void {
    if (!text) return;
    reasoning.end();
    reply.end();
    process.stderr.write(`${style(inert(text))}\n`);
  }

  function endReasoning(whole: string): void {
    if (showReasoning && !hasReasoned) reasoning.show(whole);
    reasoning.end();
  }

  return async (update) => {
    const isRepeat = update.type === 'call_started' && progress.running.some(({ callId }) => callId === update.callId);
    progress = advance(progress, update);

    if (update.type === 'reply_delta' && stream) {
      if (streamsReply && progress.draft.trim()) {
        endReasoning(progress.thinking);
        hasReasoned = true;
        reply.show(progress.draft);
      } else if (showReasoning) reasoning.show(progress.thinking);
    } else if (update.type === 'step') {
      endReasoning(update.reasoning ?? '');
      hasReasoned = false;
      if (streamsReply && update.text) {
        reply.show(update.text);
        reply.end();
      } else if (stream) say(update.text.trim());
    } else if (update.type === 'retrying') {
      hasReasoned = false;
      say(describeRetry(update, Date.now()));
    } else if (update.type === 'message') {
      if (update.purpose !== 'answer') say(unfenced(update));
      else if (streamsReply) {
        reply.show(update.text);
        reply.end();
      } else process.stdout.write(`${inert(update.text)}\n`);
      if (update.file) say(await saveFile(client, update.file));
    } else if (stream && !isRepeat) {
      say(
        describeProgress(update, (id) => progress.children.find(({ childId }) => childId === id)?.label),
        dimmed,
      );
    }
  };
}

export function printerFor(client: Client, conversationId: string, options: ViewOptions): Printer {
  if (!options.json) return textPrinter(client, options);
  return (update) => {
    if ('number' in update || options.stream !== false) console.log(inertJson({ conversationId, ...update }));
  };
}
