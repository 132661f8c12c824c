import { setTimeout as sleep } from 'node:timers/promises';
import type { Person } from '../access/people.ts';
import type { Announcements } from '../store/announcements.ts';
import type { Db } from '../store/database.ts';
import type { Feed } from './event-stream.ts';
import { chatsVisibleTo } from './visibility.ts';

const COALESCE_MS = 300;

/** Which of a person's conversations have changed, each named once however often it did. */
export function feedChanges(db: Db, announcements: Announcements, person: Person): Feed<{ conversationId: string }> {
  const leaving = new AbortController();
  const changed = new Set<string>();
  let news = Promise.withResolvers<void>();
  let missedSome = false;

  announcements.subscribe((heard) => {
    if (heard.topic === 'delta') return;
    if (heard.topic === 'connected') missedSome = true;
    else changed.add(heard.conversationId);
    news.resolve();
  }, leaving.signal);

  return {
    async take() {
      // Readers look again whenever they connect.
      if (missedSome) throw new Error('Announcements were missed.');
      news = Promise.withResolvers();
      const ids = [...changed];
      changed.clear();
      if (ids.length === 0) return [];
      return chatsVisibleTo(db, person)
        .innerJoin('conversations', 'conversations.chatId', 'chats.id')
        .select('conversations.id as conversationId')
        .where((eb) => eb('conversations.id', '=', eb.fn.any(eb.val(ids))))
        .execute();
    },
    async news() {
      if (!leaving.signal.aborted) await news.promise;
      await sleep(COALESCE_MS);
    },
    [Symbol.dispose]() {
      leaving.abort();
      news.resolve();
    },
  };
}
