import { setTimeout as sleep } from 'node:timers/promises';
import { isWaiting, type Progress } from '../../client/progress.ts';
import type { Button, Channel, SendResult } from '../../contracts/channel.ts';
import { sendKey } from '../../delivery/outbox.ts';
import type { Db } from '../../store/database.ts';
import { despiteOutages } from '../../store/outage.ts';
import { button, type Task } from '../../tasks/index.ts';
import { lastPage } from '../kit/markdown/split.ts';
import { closingRecord, owesRecord, statusBody, statusHeading } from './status-text.ts';

const SHOW_AFTER_MS = 3000;
const EDIT_INTERVAL_MS = 3000;
const SLOWEST_CLOCK_MS = 60_000;
const CLOCK_TURN_MS = 500;
const AFTER_REFUSAL_MS = 60_000;
/** With the rest of the status, it fits every messenger's message. */
const DRAFT_CHARS = 1500;
/** A reply that is written faster is not worth an edit. */
const DRAFT_AFTER_MS = 1000;

interface Shown {
  id: string;
  address: string;
  ref: string | null;
  kind: Task['kind'];
  isGroup: boolean;
  /** It has been waiting since before this process took it up. */
  rests?: boolean;
}

/** Books an edit that only renews a clock, and gives its time. */
export type BookTurn = (nowMs: number) => number;

/** The clocks of one channel take turns, since a bot may send only so much and answers need that room. */
export function clockTurns(): BookTurn {
  let freeAtMs = 0;
  return (nowMs) => {
    const turnAtMs = Math.max(nowMs, freeAtMs);
    freeAtMs = turnAtMs + CLOCK_TURN_MS;
    return turnAtMs;
  };
}

/**
 * A task's one status message, which also shows the reply as it is written. Its reference is stored, so after a
 * restart the same message goes on.
 */
export function statusMessage(db: Db, channel: Channel, task: Shown, bookTurn: BookTurn) {
  /** A scheduled task may turn out to have nothing to say, and a group has few edits to share among its topics. */
  const showsReply = task.kind !== 'scheduled' && !task.isGroup;
  let { address, ref } = task;
  let shown = { body: '', waiting: false, atMs: 0 };
  let notBeforeMs = 0;
  let isHeldBack = ref === null && Boolean(task.rests);
  let writingSinceMs: number | undefined;
  let turnAtMs: number | undefined;
  /** A task that is tried again has a new message, so the key is not the task's. */
  let key = sendKey(crypto.randomUUID());

  /** Shows the task's progress, if it has lasted and an edit is due. */
  async function update(progress: Progress, nowMs: number): Promise<void> {
    writingSinceMs = progress.draft ? (writingSinceMs ?? nowMs) : undefined;

    // A question should stay the last thing in the chat, and the time that its answer took is not the task's.
    const wasHeldBack = isHeldBack;
    isHeldBack = ref === null && isWaiting(progress) && Boolean(progress.asks || progress.paused);
    if (isHeldBack) return;
    if (wasHeldBack) notBeforeMs = Math.max(notBeforeMs, nowMs + SHOW_AFTER_MS);

    const ageMs = nowMs - progress.openedAtMs;
    const writesUnseen = !showsReply && progress.draft !== '' && !progress.hasCalled;
    const wanted = ref !== null || progress.retrying || (ageMs >= SHOW_AFTER_MS && !writesUnseen);
    if (!wanted || nowMs < notBeforeMs) return;

    // Only an edit brings the reply. A send may be cut off by a crash, and its message could then never be finished.
    const isNew = ref === null;
    const hasLasted = nowMs - (writingSinceMs ?? nowMs) >= DRAFT_AFTER_MS;
    const draft = showsReply && hasLasted ? lastPage(progress.draft, DRAFT_CHARS) : '';
    const body = [statusBody(progress, nowMs), !isNew && draft && `\n${draft}`].filter(Boolean).join('\n');

    const waiting = isWaiting(progress);
    const isNews = body !== shown.body || waiting !== shown.waiting;
    if (!isNews && (waiting || !isClockDue(ageMs, nowMs))) return;

    const result = await show(`${statusHeading(progress, nowMs)}\n${body}`, [button('Stop', 'stop', task.id)]);
    if (result.kind === 'sent') shown = { body, waiting, atMs: nowMs };
    if (result.kind === 'sent' && isNew && draft) notBeforeMs = 0;
    if (result.kind === 'sent' || result.kind === 'later') return;

    // The message is in the chat's old place, or the user may have deleted it. So a later update is a new one.
    ref = null;
    key = sendKey(crypto.randomUUID());
    if (result.kind === 'moved') address = result.to;
    else notBeforeMs = nowMs + AFTER_REFUSAL_MS;
    await forget();
  }

  /** When only the clock has moved, the longer a task has run the less often that is worth an edit. */
  function isClockDue(ageMs: number, nowMs: number): boolean {
    if (nowMs - shown.atMs < Math.min(ageMs / 10, SLOWEST_CLOCK_MS)) return false;
    turnAtMs ??= bookTurn(nowMs);
    if (nowMs < turnAtMs) return false;
    turnAtMs = undefined;
    return true;
  }

  /** Turns the message into the task's record, waiting out flood limits. */
  async function finish(progress: Progress, signal: AbortSignal): Promise<void> {
    if (ref === null && !(task.kind === 'user' && owesRecord(progress))) return;
    while ((await show(closingRecord(progress))).kind === 'later') {
      await sleep(notBeforeMs - Date.now(), undefined, { signal });
    }
    await forget();
  }

  async function forget(): Promise<void> {
    await db.deleteFrom('statusMessages').where('taskId', '=', task.id).execute();
  }

  async function show(markdown: string, buttons?: Button[]): Promise<SendResult> {
    const [part = { formatted: '…', plain: '…' }] = channel.split(markdown);
    const message = { part, buttons: channel.hasButtons ? buttons : undefined };
    const edited = ref === null ? undefined : channel.edit?.(address, ref, message);
    const result = await (edited ?? channel.send(address, message, key));
    notBeforeMs = Date.now() + Math.max(EDIT_INTERVAL_MS, (result.kind === 'later' && result.afterMs) || 0);

    if (result.kind === 'sent' && ref === null) {
      ref = result.ref;
      const record = db
        .insertInto('statusMessages')
        .values({ taskId: task.id, ref: result.ref })
        .onConflict((conflict) => conflict.doNothing());
      // Only this process knows of the message, which would otherwise say "Working" for ever.
      await despiteOutages(() => record.execute());
    }
    return result;
  }

  return { update, finish, showsWaiting: () => shown.waiting || isHeldBack };
}
