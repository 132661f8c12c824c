// An exchange's reply: what the conversation has said since the last one, until its task ends or needs its person.
import type { Person } from '../../access/people.ts';
import { isGuarded } from '../../agent/calls/guard.ts';
import { offeredTo } from '../../commands/offers.ts';
import type { Button } from '../../contracts/channel.ts';
import type { Event, Update } from '../../contracts/events.ts';
import type { Outgoing } from '../../contracts/tasks.ts';
import type { AppReply } from '../../store/exchange-tables.ts';
import { despiteOutages } from '../../store/outage.ts';
import {
  button,
  findTask,
  isLive,
  openTaskIn,
  readChat,
  readConversation,
  readEvents,
  spendingOf,
  type Task,
  taskThatTook,
  unreadMessageFrom,
  Watch,
  waitsOf,
} from '../../tasks/index.ts';
import { describeDeeds } from '../../text/deeds.ts';
import { bullets, plain } from '../../text/markdown.ts';
import { describeCall, describeRetry, signed } from '../../text/wording.ts';
import type { ApiParts } from '../parts.ts';
import { found } from '../refusal.ts';
import type { Admitted } from './admit.ts';
import { TaskFailure } from './errors.ts';
import { type Exchange, exchanges, noteTold, sourceIdOf } from './exchanges.ts';
import { withoutPictures } from './pictures.ts';
import { ReplyText } from './reply-text.ts';
import type { Ask } from './request.ts';
import type { Outlet } from './wire.ts';

export interface Listener {
  person: Person;
  outlet: Outlet;
  /** The address at which they reach Holdfast. */
  baseUrl: string;
  /** Aborts when they hang up. */
  signal: AbortSignal;
  /** Throws once they are no longer let in. */
  assureAllowed(): Promise<void>;
}

type Message = Extract<Event, { type: 'message' }>;

function inWords({ text, buttons = [] }: Outgoing): string {
  const labels = buttons.map(({ label }) => `**${plain(label)}**`);
  const choice = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(labels);
  return labels.length > 0 ? `${text}\n\nReply ${choice}.` : text;
}

function render(message: Message, baseUrl: string): string {
  const { purpose, file, buttons = [] } = message;
  const options = purpose === 'question' && bullets(buttons.map(({ label }) => plain(label)));
  const link = file && `[${plain(file.name)}](${baseUrl}/api/v1/files/${file.id})`;
  return [signed(message), options, link].filter(Boolean).join('\n\n');
}

function progressIn(event: Event): string | undefined {
  if (event.type === 'call_started' && event.look.shownAs !== 'message') return describeCall(event);
  if (event.type === 'child_added') return `Delegated: ${event.label}`;
  if (event.type === 'task_closed') return describeDeeds(event.deeds).join('\n');
  return event.type === 'retrying' ? describeRetry(event, Date.now()) : undefined;
}

/** What a task needs of its person before it goes on. A question has no text here, as it was said like any message. */
async function needOf({ db }: ApiParts, person: Person, task: Task): Promise<Outgoing | undefined> {
  // Read first: a wait is still on record for a moment after the message that ends it has come.
  const isAnswered = await unreadMessageFrom(db, { taskId: task.id, personId: task.personId });
  const [wait] = (await waitsOf(db, task)).filter(
    ({ kind }) => kind === 'pause' || (!isAnswered && (kind === 'approval' || kind === 'question')),
  );
  if (!wait || wait.kind === 'question') return wait && { text: '' };
  const buttons = wait.kind === 'pause' ? [...wait.buttons, button('Stop', 'stop', task.id)] : wait.buttons;
  return { text: wait.text, buttons: await offeredTo(db, person, buttons) };
}

/** Undefined while the reply has to wait. A command's waits for nothing. */
async function endOf(parts: ApiParts, person: Person, exchange: Exchange) {
  const { db } = parts;
  // Input that a failed task never read has passed to another.
  const taskId = (await taskThatTook(db, sourceIdOf(exchange))) ?? exchange.taskId;
  const task = taskId
    ? found(await findTask(db, taskId), 'conversation')
    : await openTaskIn(db, exchange.conversationId);
  const need = task && (await needOf(parts, person, task));
  if (!taskId) return { need };
  return task && (need || !isLive(task)) ? { need, task } : undefined;
}

/** Once a conversation has gone on, what is said there belongs to later replies. */
async function scopeOf({ db }: ApiParts, { conversationId, position, taskId }: Exchange) {
  const later = exchanges(db)
    .select('id')
    .where('conversationId', '=', conversationId)
    .where('position', '>', position);
  return taskId && (await later.limit(1).executeTakeFirst()) ? { conversationId, taskId } : { conversationId };
}

const unfenced = (text: string) => /^```\w*\n(.*)\n```$/s.exec(text.trim())?.[1] ?? text;

export async function follow(parts: ApiParts, ask: Ask, admitted: Admitted, listener: Listener): Promise<AppReply> {
  const { db, tasks, announcements, mask } = parts;
  const { exchange, afterwards } = admitted;
  const { person, outlet, baseUrl, signal } = listener;
  const showsDrafts = ask.isStreamed && !ask.wantsJson;
  const reply = new ReplyText((more) => showsDrafts && outlet.text(more));
  let told = exchange.toldBefore;
  let lastTurn = 0;
  let isJudged = false;
  let answer: string | undefined;
  let failure: string | undefined;

  function hear(message: Message): void {
    const isOwn = message.taskId === exchange.taskId || message.number > exchange.eventsBefore;
    if (message.purpose === 'approval' || message.purpose === 'pause') return;
    if (message.purpose === 'failure' && isOwn) failure = message.text;
    else reply.say(render(message, baseUrl));
    if (message.purpose === 'answer' && isOwn) answer = message.text;
  }

  function take(update: Update): void {
    if (update.type === 'output_delta' || update.type === 'intake_delta') return;
    if (update.type === 'reply_delta') {
      if (showsDrafts && exchange.taskId && update.part === 'text' && update.turn > lastTurn) reply.draft(update);
      return;
    }
    told = update.number;
    if (update.type === 'step') lastTurn = update.turn;
    if (update.type === 'message') hear(update);
    if (update.number <= exchange.eventsBefore) return;
    if (update.type === 'step' && showsDrafts) reply.say(update.text);
    const progress = progressIn(update);
    if (progress) outlet.progress(`${reply.hidesPictures ? withoutPictures('![', progress) : progress}\n`);
  }

  /** Any call can make the chat a guarded one. */
  async function takeAll(updates: Update[]): Promise<void> {
    if (!reply.hidesPictures && (!isJudged || updates.some(({ type }) => type === 'call_finished'))) {
      const { chatId, profile } = await readConversation(db, exchange.conversationId);
      reply.hidesPictures = await isGuarded(db, parts, await readChat(db, chatId), profile);
      isJudged = true;
    }
    updates.forEach(take);
  }

  const said = exchange.said ?? (await afterwards?.());
  if (said) reply.say(mask(inWords(said)));

  const scope = await scopeOf(parts, exchange);
  using watch = new Watch(db, announcements, scope, told, await tasks.soFar.replyIn(db, scope.conversationId));
  signal.addEventListener('abort', () => watch[Symbol.dispose]());
  // They outlast an outage between the reading and the taking.
  const unread: Update[] = [];
  let end: Awaited<ReturnType<typeof endOf>>;
  while (!end) {
    await watch.news();
    signal.throwIfAborted();
    let mayHaveEnded = false;
    await despiteOutages(async () => {
      await listener.assureAllowed();
      // With no wait before the taking, which would otherwise swallow news that came in between.
      mayHaveEnded ||= watch.behind;
      unread.push(...(await watch.take()));
      await takeAll(unread);
      unread.length = 0;
      if (mayHaveEnded) end = await endOf(parts, person, exchange);
    }, signal);
  }
  // The end may be in Postgres before its announcement is here.
  for (let events = await readEvents(db, scope, told); events.length > 0; events = await readEvents(db, scope, told))
    await takeAll(events);
  signal.throwIfAborted();

  const { task, need } = end;
  if (task?.state === 'failed') {
    await noteTold(db, exchange, told);
    throw new TaskFailure(failure ?? task.trouble?.cause ?? 'The task failed.');
  }
  if (need) reply.say(mask(inWords(need)));
  const text = ask.wantsJson && answer && !need ? unfenced(answer) : reply.text;
  const buttons: Button[] = [...(said?.buttons ?? []), ...(need?.buttons ?? [])];
  const spending = task && (await spendingOf(db, { rootId: task.id }, exchange.createdAt));
  await noteTold(db, exchange, told, { text, buttons, spending });
  return { text, buttons, spending };
}
