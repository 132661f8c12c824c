import type { Delta, Event, EventBody, Update } from '../../contracts/events.ts';
import type { Announcements, Heard } from '../../store/announcements.ts';
import { type Db, dbOf, type Store } from '../../store/database.ts';

const PAGE = 200;
const MAX_HELD_DELTAS = 100;

/** A whole conversation, or one of its tasks. */
interface Scope {
  conversationId: string;
  taskId?: string;
}

function eventsOf(store: Store, of: Scope) {
  return dbOf(store)
    .selectFrom('events')
    .select(['number', 'taskId', 'at', 'body'])
    .where((eb) => eb.and(of));
}

function toEvent({
  number,
  taskId,
  at,
  body,
}: {
  number: number;
  taskId: string | null;
  at: Date;
  body: EventBody;
}): Event {
  return { number, taskId, at: at.toISOString(), ...body };
}

/** One page of events after the number `after`. */
export async function readEvents(store: Store, of: Scope, after: number): Promise<Event[]> {
  return (await eventsOf(store, of).where('number', '>', after).orderBy('number').limit(PAGE).execute()).map(toEvent);
}

/** The last events before a number, oldest first. */
export async function readLatestEvents(
  store: Store,
  conversationId: string,
  { before = 2 ** 31 - 1, limit }: { before?: number; limit: number },
): Promise<Event[]> {
  const rows = await eventsOf(store, { conversationId })
    .where('number', '<', before)
    .orderBy('number', 'desc')
    .limit(limit)
    .execute();
  return rows.reverse().map(toEvent);
}

/**
 * Gives every event after a number once and in order, with deltas between them. Events are read only when taken
 * and few deltas are held, so a slow reader costs no memory.
 */
export class Watch implements Disposable {
  /** The conversation has been deleted. */
  isOver = false;
  readonly #db: Db;
  readonly #of: Scope;
  readonly #leaving = new AbortController();
  #last: number;
  readonly #deltas: Delta[];
  #behind = true;
  #news = Promise.withResolvers<void>();

  /** `missed` are deltas from before it began. */
  constructor(db: Db, announcements: Announcements, of: Scope, after: number, missed: Delta[] = []) {
    this.#deltas = missed;
    this.#db = db;
    this.#of = of;
    this.#last = after;
    announcements.subscribe((heard) => this.#hear(heard), this.#leaving.signal);
  }

  #hear(heard: Heard): void {
    if (heard.topic === 'accounts' || heard.topic === 'halted') return;
    if (heard.topic !== 'connected' && heard.conversationId !== this.#of.conversationId) return;
    if (heard.topic === 'deleted') this.isOver = true;
    if (heard.topic !== 'delta') this.#behind = true;
    else if (this.#of.taskId && heard.delta.taskId !== this.#of.taskId) return;
    else if (this.#deltas.push(heard.delta) > MAX_HELD_DELTAS) this.#deltas.shift();
    this.#news.resolve();
  }

  /** The number of the latest event that has been taken. */
  get last(): number {
    return this.#last;
  }

  /** Whether stored events may be waiting. */
  get behind(): boolean {
    return this.#behind;
  }

  /** What is ready now, with at most a page of events. It may be nothing. */
  async take(): Promise<Update[]> {
    this.#news = Promise.withResolvers();
    const deltas = this.#deltas.splice(0);
    if (!this.#behind) return deltas;

    this.#behind = false;
    const events = await readEvents(this.#db, this.#of, this.#last);
    this.#behind ||= events.length === PAGE;
    this.#last = events.at(-1)?.number ?? this.#last;
    return [...events, ...deltas];
  }

  /** Resolves when there may be more to take, or the watch has ended. */
  async news(): Promise<void> {
    if (!this.#behind && !this.#leaving.signal.aborted) await this.#news.promise;
  }

  [Symbol.dispose](): void {
    this.#leaving.abort();
    this.#news.resolve();
  }
}
